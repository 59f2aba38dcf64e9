"""Training an embedder with the CoSENT loss: pairs with a higher score get a higher cosine."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from modelrace.datasets.samples import Sample
from modelrace.kinds.objective import Objective
from modelrace.kinds.text_encoders.training import score_of, scored_pairs
from modelrace.spec.arrays import Array
from modelrace.spec.calls import Arguments

_SCALE = 20


class OrderedCosines(Objective):
    def examples(self, preprocessor: Any, sample: Sample) -> Iterator[Sample]:
        return scored_pairs(sample)

    def batch(self, preprocessor: Any, examples: Sequence[Sample]) -> tuple[Arguments, Array]:
        rows = [part.value.row for pair in examples for part in preprocessor.rows_of(pair)]
        return preprocessor.arguments(rows), np.array([*map(score_of, examples)], np.float32)

    def loss(self, result: Any, labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        vectors = result["sentence_embedding"]
        cosines = torch.cosine_similarity(vectors[::2], vectors[1::2])
        excess = (cosines[:, None] - cosines)[labels[:, None] < labels]
        return torch.cat([_SCALE * excess, excess.new_zeros(1)]).logsumexp(0), excess < 0
