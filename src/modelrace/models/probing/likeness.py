"""Whether a synthetic input is like real ones: whether they have each of its traits."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from modelrace.models.probing.usage import Role, Use
from modelrace.spec.arrays import Array, Arrays

# In powers of two, on either side of a real input's largest value.
_NEAR_MAGNITUDES = range(-2, 3)


class RealTraits:
    def __init__(self, uses: Sequence[Use]) -> None:
        self._uses = uses
        self._seen: list[set[object]] = [set() for _ in uses]

    def add(self, inputs: Arrays) -> None:
        for seen, array, use in zip(self._seen, inputs, self._uses, strict=True):
            for trait in _traits(array, use):
                near = (trait + n for n in _NEAR_MAGNITUDES) if isinstance(trait, int) else ()
                seen.update([trait, *near])

    def include(self, inputs: Arrays) -> bool:
        each = zip(self._seen, inputs, self._uses, strict=True)
        return all(seen.issuperset(_traits(array, use)) for seen, array, use in each)


def _traits(array: Array, use: Use) -> Iterator[object]:
    if not array.size or array.dtype.kind == "c":
        return
    low, high = float(array.min()), float(array.max())
    if low < 0:
        yield "negative" if high > 0 else "nothing positive"
    if use.role in (Role.MASK, Role.INDEX):
        kept = np.atleast_1d(array != (use.padding if use.role == Role.INDEX else 0))
        yield from _paddings(kept.reshape(-1, kept.shape[-1]))
    if use.role == Role.MASK:
        return
    if low == high and array.size > 1:
        yield "constant"
    if use.role == Role.INDEX:
        return
    largest = max(-low, high)
    yield round(math.log2(largest)) if 0 < largest < math.inf else "no magnitude"
    if array.dtype.kind != "f":
        yield "beyond 32 bits" if largest >= 2**31 else "within 32 bits"
    elif not (array % 0.5).any():
        yield "whole numbers or halves"
    for axis in range(array.ndim):
        others = tuple(other for other in range(array.ndim) if other != axis)
        if not array.any(others).all():
            yield f"zeroed along axis {axis}"


def _paddings(rows: Array) -> Iterator[str]:
    kept, length = rows.sum(1), rows.shape[1]
    partly = (kept > 0) & (kept < length)
    found = {
        "wholly padded": kept == 0,
        "padded on the left": partly & ~rows[:, 0],
        "padded on the right": partly & ~rows[:, -1],
        "of length one": partly & (kept == 1),
    }
    return (trait for trait, rows_with_it in found.items() if rows_with_it.any())
