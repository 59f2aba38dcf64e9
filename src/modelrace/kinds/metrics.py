"""The interface of a metric, which is built up from one sample's outputs at a time."""

import importlib
import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from modelrace.errors import BadInput
from modelrace.spec.arrays import Array, Arrays


class Metric(ABC):
    direction = 1
    """1 if a higher value is better, -1 if a lower one is, and 0 if that isn't known."""
    coarse = False
    """Whether it moves in steps, so that a few samples that agree with eager prove little."""
    resamples = False
    """Whether it has `value_on`, so that its interval comes from a paired bootstrap."""
    is_error_rate = False

    def __init__(self, output: int = 0) -> None:
        self._output = output
        self._total, self._count = 0.0, 0

    @abstractmethod
    def add(self, outputs: Arrays, label: Any) -> float | None:
        """Gives the sample's own score, if the whole is the mean of those."""

    def value(self) -> float:
        return self._total / self._count if self._count else math.nan

    def value_on(self, samples: Array) -> float:
        """Its value on the samples with these numbers, which may repeat."""
        raise NotImplementedError

    def step(self) -> float | None:
        """About what one more wrong word or box changes it by, where a sample has many."""
        return None

    def neighbour_overlap(self) -> float | None:
        """For vectors: the share of eager's nearest neighbours that it finds too."""
        return None

    def agreement(self, outputs: Arrays, reference: Arrays) -> float | None:
        """The share of its decisions that are eager's. None if it makes no decisions."""
        return None

    def difference(self, outputs: Arrays, reference: Arrays) -> float:
        """How far a sample's answer is from eager's. The report shows the furthest, above 0."""
        return 0.0

    def scored_output(self, outputs: Arrays) -> np.ndarray:
        """The output that is scored, without a batch axis. A model may squeeze that away."""
        output = outputs[self._output]
        return np.asarray(output[0] if output.shape[:1] == (1,) else output)


class Resampled(Metric):
    """One that keeps a few numbers for each sample. Unless told otherwise, it is their mean."""

    coarse = resamples = True

    def __init__(self) -> None:
        super().__init__()
        self._kept: list[Any] = []
        self._table = np.empty(0)

    @abstractmethod
    def numbers_of(self, outputs: Arrays, label: Any) -> Any: ...

    def value_of(self, table: Array) -> float:
        return float(table.mean())

    def add(self, outputs: Arrays, label: Any) -> None:
        if (numbers := self.numbers_of(outputs, label)) is not None:
            self._kept.append(numbers)

    def value(self) -> float:
        return self.value_on(np.arange(len(self._kept))) if self._kept else math.nan

    def value_on(self, samples: Array) -> float:
        if len(self._table) != len(self._kept):
            self._table = np.asarray(self._kept, np.float64)
        return self.value_of(self._table[samples])


def metric_library(module: str, metric: str, extra: str = "text") -> Any:
    """One that comes with an extra."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise BadInput(f"{metric} needs {error.name}. Install modelrace[{extra}]") from error
