"""A plug-in engine that converts a checkpoint and decodes by itself, as llama.cpp does."""
