"""The Prefect flows, and the server that they run on."""
