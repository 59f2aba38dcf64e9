"""MRR and nDCG@10, by trec_eval."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from modelrace.kinds.metrics import Resampled, metric_library
from modelrace.spec.arrays import Array, Arrays

_MEASURES = {"mrr": "recip_rank", "ndcg": "ndcg_cut_10"}
_DEEPEST = 1000
# trec_eval takes whole grades. nDCG is the same for any multiple of them.
_FINEST_GRADE = 100


class Ranking(Resampled):
    """The outputs are a score for each of a query's passages, and the label their grades."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def numbers_of(self, outputs: Arrays, label: Any) -> float | None:
        return self.of_query(outputs[0], label)

    def of_query(self, scores: Array, grades: Sequence[float] | Array) -> float:
        """Grades beyond the scores are of passages that weren't ranked. A tie counts against it."""
        trec_eval, measure = metric_library("pytrec_eval", self._name), _MEASURES[self._name]
        whole = np.ceil(np.maximum(grades, 0) * (_FINEST_GRADE if np.any(np.mod(grades, 1)) else 1))
        # lexsort puts NaN last.
        order = np.lexsort((whole[: len(scores)], -scores.astype(np.float64)))[:_DEEPEST]
        judged = {str(index): int(whole[index]) for index in np.flatnonzero(whole)}
        ranked = {str(index): -float(place) for place, index in enumerate(order)}
        evaluator = trec_eval.RelevanceEvaluator({"query": judged}, {measure})
        return float(evaluator.evaluate({"query": ranked})["query"][measure])
