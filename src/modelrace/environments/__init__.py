"""Python environments: the current one, side environments, and a model's own requirements."""
