"""Building, probing and profiling PyTorch models. Only children import torch from here."""
