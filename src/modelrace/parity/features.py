"""How alike two feature vectors are."""

from collections.abc import Sequence

import numpy as np

from modelrace.spec.arrays import Array


def cosine(own: Array, eager: Array, inputs: Sequence[Array] = ()) -> float:
    """Of one sample's features. Token vectors are first averaged over its attention mask."""
    if own.shape != eager.shape or not np.isfinite(own).all():
        return 0.0
    first, second = own.astype(np.float64), np.nan_to_num(eager.astype(np.float64))
    masks = (a for a in inputs if a.dtype.kind != "f" and a.shape == eager.shape[:-1])
    mask = next((m for m in masks if m.ndim == 2 and m.any() and np.isin(m, (0, 1)).all()), None)
    if mask is not None:
        first, second = first[mask == 1].mean(0), second[mask == 1].mean(0)
    norms = np.linalg.norm(first) * np.linalg.norm(second)
    if not norms:
        return float(np.array_equal(first, second))
    return float(np.clip(np.vdot(first, second) / norms, 0, 1))
