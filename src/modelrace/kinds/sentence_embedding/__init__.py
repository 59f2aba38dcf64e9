"""Sentence embedding: a text in, and one vector out."""
