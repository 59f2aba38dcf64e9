"""What the kinds share whose main output is scored against a class, a mask or a quantity."""
