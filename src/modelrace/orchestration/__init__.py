"""Prefect's server, dispatch to work pools, run logs, and artifacts in the UI."""
