"""The Prefect tasks. Each passes on specs and addresses, and leaves the runtimes to children."""
