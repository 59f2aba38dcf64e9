"""Counting a model's parameters, multiply-accumulates and memory traffic."""
