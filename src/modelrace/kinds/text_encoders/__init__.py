"""What embedders, rerankers, taggers and question answering share: texts of any length."""
