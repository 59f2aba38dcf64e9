"""Turning stored rows into what people read."""
