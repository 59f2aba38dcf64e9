"""The scale of an output, and of each channel in it.

Any axis may be the channels, so each value gets the smallest scale of the slices that it lies in.
"""

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from modelrace.spec.arrays import Array

Shares = Mapping[int, Array]
"""By axis: each slice's usual scale, as a share of the whole output's."""

_SMALLEST_SENTINEL = 9e3
_SENTINEL_GAP = 100
# A few values may all lie near zero by chance, and still carry the usual rounding error.
_VALUES_FOR_A_SCALE = 8


def scale_of(array: Array) -> float:
    """The largest finite magnitude, leaving out stand-ins for infinity.

    A mask that fills in -1e9 would otherwise excuse any error in the values beside it.
    """
    sizes = magnitudes(array)
    scale = sizes.max(initial=0)
    while scale >= _SMALLEST_SENTINEL:
        below = sizes[sizes < scale / 3].max(initial=0)
        if not 0 < below < scale / _SENTINEL_GAP:
            break
        scale = below
    return float(scale)


def magnitudes(array: Array) -> Array:
    """In float64, with 0 for NaN and infinity."""
    return np.where(np.isfinite(array), np.abs(widened(array)), 0)


def widened(array: Array) -> Array:
    return array.astype(np.result_type(array.dtype, np.float64))


def usual_shares(answers: Sequence[Array]) -> Shares:
    """From one output's values on several inputs. An axis whose size varies has none."""
    answers = [answer for answer in answers if answer.size]
    found: dict[int, list[Array]] = {}
    for answer in answers:
        sizes, scale = magnitudes(answer), scale_of(answer) or 1
        for axis in range(answer.ndim):
            found.setdefault(axis, []).append(_slice_maxima(sizes, axis).ravel() / scale)
    return {
        axis: np.median(shares, 0)
        for axis, shares in found.items()
        if len({len(each) for each in shares}) == 1
    }


def channel_scales(sizes: Array, scale: float, shares: Shares) -> Array:
    """Each value's scale, which is at most `scale`. It broadcasts to the shape of `sizes`."""
    scales = np.asarray(scale)
    for axis, length in enumerate(sizes.shape):
        own, usual = _slice_maxima(sizes, axis), shares.get(axis)
        if usual is not None and len(usual) == length:
            own = np.maximum(own, scale * usual.reshape(own.shape))
        elif sizes.size < _VALUES_FOR_A_SCALE * length:
            continue
        scales = np.minimum(scales, own) if length > 1 else scales
    return scales


def channel_maxima(sizes: Array) -> Array:
    """For each value, the least of the maxima of the slices that it lies in."""
    maxima = (_slice_maxima(sizes, axis) for axis in range(sizes.ndim))
    whole = np.asarray(sizes.max(initial=0))
    return np.broadcast_to(functools.reduce(np.minimum, maxima, whole), sizes.shape)


def _slice_maxima(sizes: Array, axis: int) -> Array:
    others = tuple(other for other in range(sizes.ndim) if other != axis)
    return np.asarray(sizes.max(others, keepdims=True, initial=0))
