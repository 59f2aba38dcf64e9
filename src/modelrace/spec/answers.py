"""A sketch of eager's answers, small enough for a result row, to tell when they change."""

import hashlib
import json
import math

import numpy as np

from modelrace.spec.arrays import Array, Arrays

_SUMS = 16
_MOST_OUTPUTS = 8


def sketch(inputs: Arrays, outputs: Arrays) -> str:
    """Each output's values get fixed random signs, and are summed in a few groups.

    The distance between two such sketches estimates the distance between the outputs.
    """
    digest = hashlib.sha256(b"".join(array.tobytes() for array in inputs)).hexdigest()[:16]
    sums = [_signed_sums(output) for output in outputs[:_MOST_OUTPUTS]]
    shapes = [output.shape for output in outputs]
    return json.dumps({"inputs": digest, "shapes": shapes, "sums": sums}, separators=(",", ":"))


def distance(before: str, after: str) -> float | None:
    """Of the output that moved most, relative to its size. None if the inputs differ."""
    old, new = json.loads(before), json.loads(after)
    if old["inputs"] != new["inputs"]:
        return None
    if old["shapes"] != new["shapes"]:
        return math.inf
    pairs = zip(old["sums"], new["sums"], strict=True)
    return max(
        (math.dist(a, b) / (math.hypot(*a) or math.hypot(*b) or 1) for a, b in pairs), default=0
    )


def _signed_sums(output: Array) -> list[float]:
    values = output.ravel()
    values = np.concatenate([values.real, values.imag]) if np.iscomplexobj(values) else values
    values = np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0)
    # Not from NumPy's generators, whose streams may change between its releases.
    bits = np.frombuffer(hashlib.shake_128().digest(len(values) // 8 + 1), np.uint8)
    signed = np.where(np.unpackbits(bits)[: len(values)], values, -values)
    return [float(f"{signed[group::_SUMS].sum():.7g}") for group in range(min(_SUMS, len(values)))]
