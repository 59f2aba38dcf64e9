"""Reading datasets one sample at a time."""
