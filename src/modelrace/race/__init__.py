"""Parity, turn-taking and statistics."""
