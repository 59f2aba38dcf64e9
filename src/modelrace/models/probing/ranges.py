"""Ranges of values to suggest for an export that is wrong only on some edge case."""

from collections.abc import Sequence

import numpy as np

from modelrace.models.probing.edges import is_within
from modelrace.models.probing.usage import Role, Use
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.input_shapes import LIMITS, Bounds

# The widest first.
_FLOATS = ((-1e4, 1e4), (-100.0, 100.0), (0.0, 1e4), (1e-3, 1e4), (0.1, 1e4), (-3.0, 3.0))
_INTEGERS = ((-(2**31), 2**31 - 1), (-(2**24), 2**24), (0, 10**15), (-(2**15), 2**15), (1, 10**15))


def widest_without(
    failing: Arrays, usual: Arrays, uses: Sequence[Use], stated: Sequence[Bounds | None]
) -> tuple[int, Bounds] | None:
    """An input, and a range within its stated one that the failing values exceed."""
    # An edge case changes masks and their ids together, and it is the mask that hides a row.
    order = sorted(
        range(len(failing)),
        key=lambda i: (np.array_equal(failing[i], usual[i]), uses[i].role != Role.MASK),
    )
    for index in order:
        least, most = stated[index] or LIMITS.get(usual[index].dtype.name, (0, 0))
        for low, high in _candidates(usual[index], uses[index]):
            bounds = max(low, least), min(high, most)
            if bounds[0] <= bounds[1] and not is_within(failing[index], bounds):
                return index, bounds
    return None


def _candidates(array: Array, use: Use) -> Sequence[Bounds]:
    if use.role == Role.MASK:
        return (1, 1), (0, 0)
    if use.role in (Role.INDEX, Role.LENGTH):
        return (0, use.highest), (use.padding + 1, use.highest)
    if use.role == Role.UNUSED:
        return ()
    return _FLOATS if array.dtype.kind == "f" else _INTEGERS
