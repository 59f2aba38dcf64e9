"""Comparing a contestant's output tensors with eager's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelrace.spec.parity import Parity

_SMALLEST_SENTINEL = 9e3
_SENTINEL_GAP = 100


def scale_of(array: NDArray[Any]) -> float:
    """The largest finite magnitude, leaving out stand-ins for infinity.

    A mask that fills in -1e9 would otherwise excuse any error in the values beside it.
    """
    magnitudes = np.abs(_wide(array)[np.isfinite(array)])
    scale = magnitudes.max(initial=0)
    while scale >= _SMALLEST_SENTINEL:
        below = magnitudes[magnitudes < scale / 3].max(initial=0)
        if not 0 < below < scale / _SENTINEL_GAP:
            break
        scale = below
    return float(scale)


def compare(
    expected: Sequence[NDArray[Any]],
    actual: Sequence[NDArray[Any]],
    tolerance: float,
    typical_scales: Sequence[float] = (),
    where: str = "",
    exact_integers: bool = True,
) -> Parity:
    """Compare every output.

    An output's scale is that of `expected`, or its typical scale if that is larger:
    a single value that happens to land near zero still carries the usual rounding error.
    Integers and booleans must be equal, and NaN and infinities must be where eager has them.
    """
    if len(expected) != len(actual):
        return Parity(problem=f"gave {len(actual)} outputs{where} where eager gave {len(expected)}")
    parity = Parity()
    for index, (want, got) in enumerate(zip(expected, actual, strict=True)):
        typical = typical_scales[index] if index < len(typical_scales) else 0.0
        scale = max(scale_of(want), typical)
        if not exact_integers and want.dtype.kind in "biu":
            want = _wide(want)
        parity += _compare_one(want, got, scale, tolerance, f"output {index}{where}")
    return parity


def _compare_one(
    want: NDArray[Any], got: NDArray[Any], scale: float, tolerance: float, name: str
) -> Parity:
    if want.shape != got.shape:
        return Parity(problem=f"{name} has shape {got.shape} where eager's is {want.shape}")
    finite = np.isfinite(want) & np.isfinite(got)
    differences = np.abs(_wide(want[finite]) - _wide(got[finite]))
    largest = float(differences.max(initial=0))
    with np.errstate(divide="ignore", over="ignore"):
        wrong = differences > 0
        scales = np.maximum(np.abs(_wide(want[finite][wrong])), scale)
        relative = float((differences[wrong] / scales).max(initial=0))
    problem = None
    if (np.isnan(got) & ~np.isnan(want)).any():
        problem = f"{name} has NaN where eager has none"
    elif not np.array_equal(want[~finite], got[~finite], equal_nan=True):
        problem = f"{name} has NaN or infinity in other places than eager's"
    elif want.dtype.kind in "biu" and not np.array_equal(want, got):
        problem = f"{name} differs from eager's in {int((want != got).sum())} of {want.size} values"
    elif relative > tolerance:
        problem = (
            f"{name} is off by {largest:.2g}, which is {relative:.2g} of its scale "
            f"(tolerance {tolerance:g})"
        )
    return Parity(largest, relative, float(differences.sum()), differences.size, problem)


def _wide(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(np.result_type(array.dtype, np.float64))
