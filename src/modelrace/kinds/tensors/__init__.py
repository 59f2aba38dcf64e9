"""Plain tensors: any model that is given arrays."""
