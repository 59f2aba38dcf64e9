"""A metric from the user's own file."""

import copy
import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from modelrace.datasets.labels import number_in
from modelrace.errors import BadInput
from modelrace.kinds.metrics import Metric
from modelrace.spec.arrays import Arrays
from modelrace.usercode.importing import blame


class OwnMetric(Metric):
    """A function of (output, label) that is averaged, or a class with update and compute."""

    def __init__(self, metric: Any, file: Path) -> None:
        super().__init__()
        self._file = file
        higher = getattr(metric, "higher_is_better", None)
        self.direction = 0 if higher is None else 1 if higher else -1
        keeps_state = hasattr(metric, "update") and hasattr(metric, "compute")
        self._function: Any = None if keeps_state else metric
        if keeps_state:
            make = metric if inspect.isclass(metric) else lambda: copy.deepcopy(metric)
            self._state = self._call(make)

    def add(self, outputs: Arrays, label: Any) -> float | None:
        tensors = tuple(
            str(output) if output.dtype.kind == "U" else torch.from_numpy(output.copy())
            for output in outputs
        )
        arguments = (tensors if tensors[1:] else tensors[0], _as_batch(label))
        if not self._function:
            self._call(lambda: self._state.update(*arguments))
            return None
        value: float = self._call(lambda: float(self._function(*arguments)))
        self._total += value
        self._count += 1
        return value

    def value(self) -> float:
        if self._function:
            return super().value()
        return float(self._call(lambda: float(self._state.compute())))

    def _call(self, function: Any) -> Any:
        try:
            return function()
        except Exception as error:
            raise BadInput(f"the metric fails: {blame(error, self._file)}") from error


def _as_batch(label: Any) -> Any:
    if isinstance(label, Mapping):
        return {key: _as_batch(item) for key, item in label.items()}
    if isinstance(label, tuple):
        return tuple(map(_as_batch, label))
    if isinstance(label, str) and (number := number_in(label)) is not None:
        label = int(number) if number.is_integer() else number
    if isinstance(label, int | float | np.ndarray | np.generic):
        return torch.tensor(label)[None]
    return label
