"""Numerical comparison of a contestant's outputs with eager's."""
