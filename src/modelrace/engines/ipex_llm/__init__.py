"""IPEX-LLM."""
