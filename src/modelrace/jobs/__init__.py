"""Every function that the coordinator calls in a child process.

The coordinator imports these modules, so that mypy checks each call. They import torch and the
runtimes only inside functions.
"""
