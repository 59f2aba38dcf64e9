"""A query's rows, and the metric over their scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from modelrace.datasets.samples import Sample
from modelrace.kinds.text_encoders.preprocess import RowPreprocessor
from modelrace.kinds.text_encoders.ranking import Ranking
from modelrace.kinds.text_ranking.predict import RankerTokens, relevance
from modelrace.spec.arrays import Arrays


class RankerPreprocessor(RowPreprocessor):
    tokens_class = RankerTokens

    def items_of(self, sample: Sample) -> list[tuple[Any, dict[str, Any]]]:
        query, *passages = sample.value
        return [((query, passage), {}) for passage in passages]

    def joined(self, rows: Sequence[Sample], outputs: Sequence[Arrays]) -> Arrays:
        """A score for each passage."""
        return [np.concatenate([relevance(each[0]) for each in outputs])]


class Reranking(Ranking):
    def agreement(self, outputs: Arrays, reference: Arrays) -> float:
        """Whether it puts eager's best passage first. A lone one must be on the same side of 0."""
        scores, eager = outputs[0], reference[0]
        if not np.isfinite(scores).all():
            return 0.0
        if len(eager) == 1:
            return float((scores[0] > 0) == (eager[0] > 0))
        return float(eager[scores == scores.max()].min() == eager.max())
