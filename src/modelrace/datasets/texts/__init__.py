"""Readers of the data that text encoders are scored on. Each label is a JSON value."""
