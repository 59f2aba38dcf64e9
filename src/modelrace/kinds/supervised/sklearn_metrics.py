"""F1, ROC AUC and the root mean squared error, as scikit-learn computes them."""

import array
import math
from collections import Counter
from typing import Any

import numpy as np

from modelrace.kinds.metrics import Metric
from modelrace.kinds.supervised.metrics import Classes, paired_quantities
from modelrace.spec.arrays import Arrays

_HELD_VALUES = 1 << 16


class F1(Classes):
    """Of class 1, among two."""

    coarse = True

    def __init__(self, output: int = 0, threshold: float | None = None) -> None:
        super().__init__(output, threshold)
        self._pairs: Counter[tuple[int, int]] = Counter()

    def add(self, outputs: Arrays, label: int) -> None:
        self._pairs[label, self.predicted(outputs).item()] += 1

    def value(self) -> float:
        from sklearn.metrics import f1_score

        if not self._pairs:
            return math.nan
        wanted, predicted = zip(*self._pairs, strict=True)
        options = {"labels": self._averaged_over(), "sample_weight": [*self._pairs.values()]}
        return float(f1_score(wanted, predicted, average="macro", zero_division=0, **options))

    def _averaged_over(self) -> list[int]:
        return [1]


class MacroF1(F1):
    def _averaged_over(self) -> list[int]:
        """-1 is an output that holds NaN, and no class."""
        return sorted({number for pair in self._pairs for number in pair} - {-1})


class RocAuc(Classes):
    """With more than two classes, the mean over those in the data of each against the rest."""

    coarse = True

    def __init__(self, output: int = 0, threshold: float | None = None) -> None:
        super().__init__(output, threshold)
        self._labels, self._scores = array.array("q"), array.array("d")

    def add(self, outputs: Arrays, label: int) -> None:
        scores = self.scored_output(outputs).astype(np.float64).ravel()
        if len(scores) == 2:  # ranks as class 1's probability does, and never rounds to a tie
            scores = scores[1:] - scores[:1]
        self._labels.append(label)
        self._scores.extend(scores)

    def value(self) -> float:
        from sklearn.metrics import roc_auc_score

        labels, scores = np.asarray(self._labels), np.asarray(self._scores)
        if len(present := np.unique(labels)) < 2 or np.isnan(scores).any():
            return math.nan
        scores = np.clip(scores, -1e300, 1e300).reshape(len(labels), -1)
        if scores.shape[1] == 1:
            return float(roc_auc_score(labels, scores[:, 0]))
        if scores.min() < 0 or not np.allclose(scores.sum(1), 1, atol=0.1):  # logits
            scores = scores - np.logaddexp.reduce(scores, 1, keepdims=True)
        return float(np.mean([roc_auc_score(labels == n, scores[:, n]) for n in present]))


class RootMeanSquaredError(Metric):
    direction = -1

    def __init__(self, output: int = 0) -> None:
        super().__init__(output)
        self._got, self._wanted = array.array("d"), array.array("d")

    def add(self, outputs: Arrays, label: Any) -> None:
        got, wanted = paired_quantities(outputs[self._output], label)
        self._got.frombytes(got.tobytes())
        self._wanted.frombytes(wanted.tobytes())
        if len(self._got) >= _HELD_VALUES:
            self._sum_up()

    def value(self) -> float:
        self._sum_up()
        return math.sqrt(super().value())

    def _sum_up(self) -> None:
        from sklearn.metrics import mean_squared_error

        got, wanted = np.array(self._got), np.array(self._wanted)
        if got.size:
            mean = mean_squared_error(wanted, got) if np.isfinite(got).all() else math.nan
            self._total, self._count = self._total + mean * got.size, self._count + got.size
        del self._got[:], self._wanted[:]
