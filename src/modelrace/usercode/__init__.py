"""Importing and pickling the user's own Python files."""
