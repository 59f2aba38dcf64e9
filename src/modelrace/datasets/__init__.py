"""Reading datasets one sample at a time, preprocessing them, and scoring answers."""
