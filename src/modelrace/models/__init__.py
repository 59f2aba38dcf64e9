"""Building, probing, tracing and costing PyTorch models, in child processes."""
