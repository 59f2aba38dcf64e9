"""Setting a fleet up: its pools and deployments, its workers, and a server for one machine."""
