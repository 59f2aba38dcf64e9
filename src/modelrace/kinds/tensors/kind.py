"""The kind of last resort. Arrays are the model's inputs, as they are or through a function."""

from typing import TYPE_CHECKING

from modelrace.kinds.supervised.base import Supervised

if TYPE_CHECKING:
    from modelrace.models.sources.built import Built


class Tensors(Supervised):
    task = "feature-extraction"
    architectures = ("Model", "ForMaskedLM", "ForPreTraining")
    generality = 2
    training_task = "text-classification"

    def claims(self, task: str | None, modality: str | None, built: "Built") -> bool:
        return True


KIND = Tensors
