"""The Python API, and the operations that the command line shares with it."""
