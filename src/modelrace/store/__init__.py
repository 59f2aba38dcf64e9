"""Artifacts and Parquet tables. Writes are atomic, and never change an earlier run."""
