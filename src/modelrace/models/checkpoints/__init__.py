"""Reading a checkpoint safely, and matching its weights to a model."""
