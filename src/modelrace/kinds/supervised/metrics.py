"""Top-1 accuracy, mean IoU and mean absolute error."""

import math
from collections import Counter
from typing import Any

import numpy as np
from PIL import Image

from modelrace.datasets.labels import number_in
from modelrace.errors import BadInput
from modelrace.kinds.metrics import Metric
from modelrace.kinds.supervised.predict import likeliest_class
from modelrace.spec.arrays import Arrays
from modelrace.spec.images import IGNORED


class Classes(Metric):
    def __init__(self, output: int = 0, threshold: float | None = None) -> None:
        super().__init__(output)
        self._threshold = threshold

    def predicted(self, outputs: Arrays) -> np.ndarray:
        """Scores become the class with the highest. Integers are classes already."""
        output = self.scored_output(outputs)
        if output.dtype.kind != "f":
            return np.asarray(output, np.int64)
        output = np.atleast_1d(output)
        # argmax would call NaN the highest score.
        return np.where(np.isnan(output).any(0), -1, likeliest_class(output, self._threshold))

    def agreement(self, outputs: Arrays, reference: Arrays) -> float:
        return float(np.mean(self.predicted(outputs) == self.predicted(reference)))


class Top1(Classes):
    def add(self, outputs: Arrays, label: int) -> float:
        right = float(self.predicted(outputs).item() == label)
        self._total += right
        self._count += 1
        return right


class MeanIoU(Classes):
    """Over the whole dataset's pixels, and the classes that are in a mask or a prediction."""

    def __init__(self, output: int = 0, threshold: float | None = None) -> None:
        super().__init__(output, threshold)
        self._both: Counter[int] = Counter()
        self._either: Counter[int] = Counter()

    def add(self, outputs: Arrays, label: Any) -> None:
        predicted, mask = self.predicted(outputs), np.asarray(label)
        if mask.ndim == predicted.ndim + 1 and len(mask) == 1:
            mask = mask[0]
        if mask.shape != predicted.shape:
            if mask.ndim != 2 or predicted.ndim != 2:
                raise BadInput(f"its mask is {mask.shape}, and the prediction {predicted.shape}")
            image = Image.fromarray(predicted.astype(np.int32))
            predicted = np.asarray(image.resize(mask.shape[::-1], Image.Resampling.NEAREST))
        output = self.scored_output(outputs)
        classes = len(output) if output.dtype.kind == "f" else None
        classes = classes if self._threshold is None else 2
        if classes == 1:
            raise BadInput("one channel can't be read as classes; give --metric file.py:CALLABLE")
        counted = (mask >= 0) & ((mask != IGNORED) | ((classes or 0) > IGNORED))
        predicted, mask = predicted[counted], mask[counted].astype(np.int64)
        if classes and mask.max(initial=0) >= classes:
            raise BadInput(f"its mask has class {mask.max()}, and the model has 0 to {classes - 1}")
        right = predicted == mask
        self._both.update(_tally(mask[right]))
        self._either.update(_tally(mask))
        self._either.update(_tally(predicted[~right & (predicted >= 0)]))

    def value(self) -> float:
        shares = [self._both[number] / either for number, either in self._either.items()]
        return math.fsum(shares) / len(shares) if shares else math.nan


class MeanAbsoluteError(Metric):
    direction = -1

    def add(self, outputs: Arrays, label: Any) -> float:
        output, wanted = paired_quantities(outputs[self._output], label)
        error = float(np.abs(output - wanted).sum())
        self._total += error
        self._count += output.size
        return error


def paired_quantities(output: np.ndarray, label: Any) -> tuple[np.ndarray, np.ndarray]:
    output = np.squeeze(output).astype(np.float64)
    wanted = np.squeeze(np.asarray(number_in(label) if isinstance(label, str) else label))
    if wanted.shape != output.shape:
        raise BadInput(f"its label has shape {wanted.shape}, and the output {output.shape}")
    return output, wanted.astype(np.float64)


def _tally(numbers: np.ndarray) -> dict[int, int]:
    values, counts = np.unique(numbers, return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))
