"""Interleaved timing: turns, the noise meter, statistics and the accuracy gate."""
