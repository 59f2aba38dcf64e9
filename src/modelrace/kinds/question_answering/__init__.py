"""Extractive question answering: a question and a context in, and a span of it out."""
