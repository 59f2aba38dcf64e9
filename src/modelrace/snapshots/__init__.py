"""Building a model from its source, to snapshot it, inspect it or list the files that it reads."""
