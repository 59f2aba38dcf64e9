"""Engines, one folder each. An engine.py imports its runtime only inside methods."""
