"""Comparing a quantised artifact with eager on its calibration samples."""

from collections.abc import Callable

import numpy as np

from modelrace.datasets.calibration import Calibration
from modelrace.parity.features import cosine
from modelrace.parity.tensors import Rules, compare
from modelrace.spec.arrays import Arrays
from modelrace.spec.scores import Trial


def run_trial(
    calibration: Calibration, answer: Callable[[Arrays], Arrays], tolerance: float
) -> Trial:
    errors, agreed, ours, eagers = [], [], [], []
    decides, labels = calibration.decides, calibration.labels
    for index, inputs in enumerate(calibration.each()):
        outputs, expected = answer(inputs), calibration.expected(index)
        sound = compare(expected, outputs, np.inf, rules=Rules(exact_integers=False))
        errors.append(np.inf if sound.problem else sound.max_rel_diff)
        if (features := calibration.features) is not None:
            agreed.append(0.0 if sound.problem else cosine(outputs[features], expected[features]))
            continue
        if decides is None:
            agreed.append(float(errors[-1] <= tolerance))
            continue
        eager = _classes(expected[decides])
        own = np.full_like(eager, -1) if sound.problem else _classes(outputs[decides])
        agreed.append(float(np.mean(own == eager)))
        if labels:
            ours += own.ravel().tolist()
            eagers += eager.ravel().tolist()
    right, eager_right = (
        sum(map(int.__eq__, classes, labels)) if labels else None for classes in (ours, eagers)
    )
    error = min(float(np.median(errors)), float(np.finfo(np.float32).max))
    return Trial(float(np.mean(agreed)), error, right, eager_right)


def _classes(output: np.ndarray) -> np.ndarray:
    if output.dtype.kind != "f":
        return output.astype(np.int64)
    return np.asarray(output.argmax(min(1, output.ndim - 1)))
