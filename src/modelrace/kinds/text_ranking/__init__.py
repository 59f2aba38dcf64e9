"""Reranking: a query and a passage in, and one score out."""
