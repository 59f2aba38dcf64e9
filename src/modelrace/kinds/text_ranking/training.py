"""Training a reranker to tell relevant passages from others, by binary cross-entropy."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from modelrace.datasets.samples import Sample
from modelrace.kinds.objective import Objective
from modelrace.kinds.text_encoders.training import score_of, scored_pairs
from modelrace.kinds.text_ranking.predict import relevance
from modelrace.spec.arrays import Array
from modelrace.spec.calls import Arguments


class Relevance(Objective):
    def __init__(self, highest_grade: float) -> None:
        self._highest = highest_grade

    def head(self, own_names: Sequence[str], count: int | None) -> tuple[int, None]:
        return count if count in (1, 2) else 1, None

    def examples(self, preprocessor: Any, sample: Sample) -> Iterator[Sample]:
        return scored_pairs(sample)

    def batch(self, preprocessor: Any, examples: Sequence[Sample]) -> tuple[Arguments, Array]:
        rows = [part.value.row for pair in examples for part in preprocessor.rows_of(pair)]
        grades = np.array([*map(score_of, examples)], np.float32)
        return preprocessor.arguments(rows), np.clip(grades / np.float32(self._highest), 0, 1)

    def loss(self, result: Any, labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        logits = relevance(result.logits)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, labels)
        return loss, (logits > 0) == (labels >= 0.5)
