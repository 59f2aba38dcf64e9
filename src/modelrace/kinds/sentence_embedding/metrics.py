"""Scoring vectors: by Spearman's correlation, by retrieval, and by their likeness to eager's."""

import math
import warnings
from typing import Any

import numpy as np

from modelrace.errors import BadInput
from modelrace.kinds.metrics import Resampled
from modelrace.kinds.text_encoders.ranking import Ranking
from modelrace.parity.features import cosine
from modelrace.spec.arrays import Array, Arrays

_NEIGHBOURS = 10
_MOST_COMPARED = 5000
_ROWS_AT_ONCE = 500
_SAME_COSINE = 1e-5


def similarities(vector: Array, others: Array, measure: str) -> Array:
    if measure in ("euclidean", "manhattan"):
        return np.asarray(-np.linalg.norm(others - vector, 2 if measure == "euclidean" else 1, 1))
    if measure == "cosine":
        return np.asarray(_unit(others) @ _unit(vector))
    return np.asarray(others @ vector)


def neighbour_overlap(own: Array, eager: Array) -> float | None:
    """The share of each text's nearest neighbours that are as near for eager, so ties count."""
    count = min(_NEIGHBOURS, len(own) // 4)
    if not count:
        return None
    own, eager, shares = _unit(np.nan_to_num(own)), _unit(eager), []
    for start in range(0, len(own), _ROWS_AT_ONCE):
        ours, theirs = (each[start : start + _ROWS_AT_ONCE] @ each.T for each in (own, eager))
        for cosines in (ours, theirs):
            np.fill_diagonal(cosines[:, start:], -np.inf)
        found = np.take_along_axis(theirs, np.argpartition(-ours, count)[:, :count], 1)
        last = np.partition(theirs, -count)[:, -count, None]
        shares.append((found >= last - _SAME_COSINE).mean(1))
    return float(np.concatenate(shares).mean())


class _OfVectors(Resampled):
    """Its outputs are a vector for each text of a sample."""

    def __init__(self) -> None:
        super().__init__()
        self._vectors: dict[bytes, tuple[Array, Array]] = {}

    def agreement(self, outputs: Arrays, reference: Arrays) -> float:
        pairs = list(zip(outputs[0], reference[0], strict=True))
        for own, eager in pairs[: max(0, _MOST_COMPARED - len(self._vectors))]:
            self._vectors.setdefault(eager.tobytes(), (own, eager))  # a repeated text counts once
        return round(float(np.mean([cosine(*pair) for pair in pairs])), 9)  # fp32 is then 100%

    def neighbour_overlap(self) -> float | None:
        both = [np.stack(vectors) for vectors in zip(*self._vectors.values(), strict=True)]
        return neighbour_overlap(*both) if both and both[0].shape == both[1].shape else None


class Spearman(_OfVectors):
    """Between the cosines of pairs and their scores."""

    def numbers_of(self, outputs: Arrays, label: Any) -> tuple[float, float]:
        if isinstance(label, list | dict):
            raise BadInput("spearman needs pairs with a score. For queries, give ndcg or mrr")
        first, second = outputs[0].astype(np.float64)
        return float(_unit(first) @ _unit(second)), label

    def value_of(self, table: Array) -> float:
        from scipy.stats import spearmanr

        with warnings.catch_warnings(action="ignore"):  # of equal values, which give NaN
            return float(spearmanr(*table.T).statistic) if len(table) > 1 else math.nan


class Retrieval(_OfVectors):
    def __init__(self, name: str, similarity: str) -> None:
        super().__init__()
        self._name, self._ranking, self._similarity = name, Ranking(name), similarity
        self._places: dict[str, int] = {}
        self._passages: list[Array] = []
        self._corpus = np.empty(0)

    def numbers_of(self, outputs: Arrays, label: Any) -> float | None:
        vector, others = outputs[0][0], outputs[0][1:]
        if isinstance(label, list):
            return self._ranking.of_query(similarities(vector, others, self._similarity), label)
        if not isinstance(label, dict):
            raise BadInput(
                f"{self._name} needs queries with passages, and these are pairs. Call the columns "
                "query, passage and label"
            )
        if "id" in label:
            self._places[label["id"]] = len(self._passages)
            self._passages.append(vector)
            return None
        return self._search(vector, label["grades"])

    def _search(self, query: Array, judged: dict[str, float]) -> float:
        by_cosine = self._similarity == "cosine"
        if self._passages:
            self._corpus, self._passages = np.stack(self._passages), []
            self._corpus = _unit(self._corpus) if by_cosine else self._corpus
        grades = np.zeros(len(self._corpus))
        for id_ in judged.keys() & self._places.keys():
            grades[self._places[id_]] = judged[id_]
        absent = [grade for id_, grade in judged.items() if id_ not in self._places]
        scores = similarities(query, self._corpus, "dot" if by_cosine else self._similarity)
        return self._ranking.of_query(scores, np.concatenate([grades, absent]))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))
