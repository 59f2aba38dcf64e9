"""Tagging: a text in, and the entities in it out."""
