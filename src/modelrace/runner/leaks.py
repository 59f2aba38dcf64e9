"""Telling a leak from memory that settles."""

import itertools
from collections.abc import Sequence

_LEAST_BYTES = 1 << 20


def leak_per_call(readings: Sequence[tuple[int, int]]) -> float | None:
    """Each reading is the calls made so far, and the bytes in memory after them.

    Caches and allocators grow early or in one step. A leak grows in each third of the calls.
    """
    if len(readings) < 4:
        return None
    marks = [readings[(len(readings) - 1) * third // 3] for third in range(4)]
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in itertools.pairwise(marks)]
    if any(growth < _LEAST_BYTES for _, growth in steps):
        return None
    slowest, middle, fastest = sorted(growth / calls for calls, growth in steps)
    return middle if fastest < 3 * slowest else None
