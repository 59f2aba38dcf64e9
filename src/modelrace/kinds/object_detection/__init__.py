"""Detecting objects: an image in, and boxes out."""
