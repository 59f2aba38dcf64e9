"""One verdict across races: which model, shape, thread count and host to deploy."""
