"""Starting child processes, talking to them, and the host that they run on."""
