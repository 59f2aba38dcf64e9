"""The Prefect tasks. Each is a thin call into pipeline/ or orchestration/."""
