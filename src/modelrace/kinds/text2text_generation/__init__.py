"""Translating or summarising with an encoder-decoder."""
