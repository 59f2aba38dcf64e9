"""torch.compile with its default backend."""
