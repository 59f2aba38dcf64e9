"""The interface of a metric, which is built up from one sample's outputs at a time."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from modelrace.spec.arrays import Arrays


class Metric(ABC):
    direction = 1
    """1 if a higher value is better, -1 if a lower one is, and 0 if that isn't known."""
    coarse = False
    """Whether it moves in steps, so that a few samples that agree with eager prove little."""

    def __init__(self, output: int = 0) -> None:
        self._output = output
        self._total, self._count = 0.0, 0

    @abstractmethod
    def add(self, outputs: Arrays, label: Any) -> float | None:
        """Gives the sample's own score, if the whole is the mean of those."""

    def value(self) -> float:
        return self._total / self._count if self._count else math.nan

    def agreement(self, outputs: Arrays, reference: Arrays) -> float | None:
        """The share of its decisions that are eager's. None if it makes no decisions."""
        return None

    def scored_output(self, outputs: Arrays) -> np.ndarray:
        """The output that is scored, without a batch axis. A model may squeeze that away."""
        output = outputs[self._output]
        return np.asarray(output[0] if output.shape[:1] == (1,) else output)
