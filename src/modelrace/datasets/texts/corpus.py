"""Queries that share one corpus of passages, as an embedder or a reranker is scored on them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from modelrace import units
from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.texts.files import note_once
from modelrace.errors import BadInput

MAX_PASSAGES = 200_000
CANDIDATES = 100


@dataclass(frozen=True)
class Query:
    where: str
    text: str
    grades: dict[str, float]
    """By passage id."""


@dataclass(frozen=True)
class Corpus:
    name: str
    read: Callable[[], tuple[dict[str, tuple[str, str]], list[Query]]]
    """By id, where each passage is and its text; and the queries that have a relevant one."""
    notes: list[str]

    def for_retrieval(self) -> Dataset:
        """Every passage, labelled {"id": ...}, and then the queries, labelled {"grades": ...}."""

        def samples() -> Iterator[Sample]:
            passages, queries = self.read()
            note_once(self.notes, f"each query searches {units.plural(len(passages), 'passage')}")
            for id_, (where, text) in passages.items():
                yield Sample(where, text, {"id": id_}, counts=False)
            for query in queries:
                yield Sample(query.where, query.text, {"grades": query.grades})

        return Dataset(self.name, samples, notes=self.notes)

    def for_reranking(self) -> Dataset:
        """Each query with candidates of its own."""

        def samples() -> Iterator[Sample]:
            passages, queries = self.read()
            for query, ids in zip(queries, self._candidates(), strict=True):
                missed = [grade for id_, grade in query.grades.items() if id_ not in ids]
                grades = [*(query.grades.get(id_, 0.0) for id_ in ids), *missed]
                yield Sample(query.where, (query.text, *(passages[id_][1] for id_ in ids)), grades)

        return Dataset(self.name, samples, notes=self.notes)

    def _candidates(self) -> Iterator[list[str]]:
        passages, queries = self.read()
        ids = list(passages)
        if 2 * sum(min(query.grades.values()) <= 0 for query in queries) > len(queries):
            note_once(self.notes, "each query ranks the passages that were judged for it")
            yield from ([id_ for id_ in query.grades if id_ in passages] for query in queries)
        elif len(ids) <= CANDIDATES:
            note_once(self.notes, f"each query ranks {units.plural(len(ids), 'passage')}")
            yield from (ids for _ in queries)
        else:
            from sklearn.feature_extraction.text import TfidfVectorizer

            note_once(self.notes, f"each query reranks its first {CANDIDATES} passages by TF-IDF")
            words = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+")
            index = words.fit_transform(text for _, text in passages.values())
            for query in queries:
                scores = (index @ words.transform([query.text]).T).toarray().ravel()
                yield [ids[i] for i in np.argsort(-scores, kind="stable")[:CANDIDATES]]


def require_small_enough(passages: int, name: str) -> None:
    if passages > MAX_PASSAGES:
        raise BadInput(
            f"{name} has more than {MAX_PASSAGES:,} passages, the limit, and every contestant "
            "would read them all. Keep the judged ones and a sample of the rest."
        )


def describe_left_out(count: int) -> str:
    return f"left out {count:,} {'query' if count == 1 else 'queries'} with no relevant passage"
