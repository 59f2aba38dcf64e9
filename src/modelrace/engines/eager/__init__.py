"""Plain PyTorch: the control that every other contestant is checked and timed against."""
