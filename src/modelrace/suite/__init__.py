"""What to run: validated, and free of side effects."""
