"""The interface of training a model for a task, other than as a classifier."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from modelrace.datasets.samples import Sample
from modelrace.spec.arrays import Array
from modelrace.spec.calls import Arguments

if TYPE_CHECKING:
    import torch


class Objective(ABC):
    def learnt(self) -> dict[str, Any]:
        """JSON values to keep with the weights, which come back as `Built.learnt`."""
        return {}

    def head(
        self, own_names: Sequence[str], count: int | None
    ) -> tuple[int, list[str] | None] | None:
        """How many scores the model must give and their names, given those of any head it has."""
        return None

    @abstractmethod
    def examples(self, preprocessor: Any, sample: Sample) -> Iterator[Sample]:
        """What a sample gives to learn from. Batches are made of these."""

    @abstractmethod
    def batch(self, preprocessor: Any, examples: Sequence[Sample]) -> tuple[Arguments, Array]:
        """The model's inputs, and a label for each example."""

    @abstractmethod
    def loss(self, result: Any, labels: "torch.Tensor") -> tuple["torch.Tensor", "torch.Tensor"]:
        """The batch's mean loss, and for each decision in it whether that was right."""
