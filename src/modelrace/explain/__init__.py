"""Finding where in a model an export goes wrong."""
