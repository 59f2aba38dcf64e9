"""Queries, with passages and how relevant each is.

A query with candidates of its own is a sample of (query, *passages) and a list of grades. Grades
beyond its passages are of relevant ones that aren't among them.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.tables import FIRST_ROWS, Cells, Table
from modelrace.datasets.texts import pairs
from modelrace.datasets.texts.corpus import Corpus, Query, describe_left_out, require_small_enough
from modelrace.datasets.texts.files import (
    column_of,
    first_rows,
    has_header,
    note_once,
    require_no_spelt_list,
    score_in,
    text_in,
)
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

_QUERIES = ("query", "question", "anchor", "query_text", "queries")
_QUERY_IDS = ("query_id", "qid", "questionid", "question_id", "queryid")
_PASSAGES = (
    *("passage", "passages", "passage_text", "document", "documents", "doc", "docs"),
    *("sentence", "candidate", "candidates", "context", "text", "answer"),
)
# Beside a label, a score is the first retriever's.
_GRADES = ("label", "labels", "relevance", *pairs.SCORES)
_POSITIVES = ("positive", "positives", "pos", "positive_passages")
_NEGATIVES = ("negative", "negatives", "neg", "negative_passages")
NAMES = (*_QUERIES, *_QUERY_IDS, *_PASSAGES, *_POSITIVES, *_NEGATIVES, *pairs.NAMES)

Judged = tuple[str, str, str, list[tuple[str, float | None]]]
"""Where it is, what tells its query from others, the query, and passages with their grades."""


@dataclass(frozen=True)
class Layout:
    rows: Callable[[], Iterator[Judged]]
    columns: pairs.Columns | None = None
    """Where each row is one pair."""


def from_table(table: Table, data: Data, any_pairs: bool = False) -> Dataset | Corpus | None:
    """With `any_pairs`, the first text of any pair is its query."""
    layout = _positives_and_negatives(table, data) or _graded(table, data, any_pairs)
    if layout is None:
        return None
    grades: dict[str, float] = {}
    for _, key, _, judged in layout.rows():
        if any(grade is None or grades.setdefault(key, grade) != grade for _, grade in judged):
            break
    else:  # any order of a query's own passages would be perfect
        if len(distinct := set(grades.values())) == 1 and min(distinct) > 0:
            return _as_corpus(table, layout)
        if len(distinct) > 1 and layout.columns and not any_pairs:
            return pairs.as_dataset(table, layout.columns)
        if distinct:
            raise BadInput(
                f"No query of {table.name} has passages with different labels, so there is "
                "nothing to rank. Give each query relevant passages and others."
            )
    table.notes[:0] = pairs.describe(table, layout.columns) if layout.columns else []
    return Dataset(table.name, functools.partial(_samples, table, layout), notes=table.notes)


def _positives_and_negatives(table: Table, data: Data) -> Layout | None:
    query, positive, negative = (column_of(table, n) for n in (_QUERIES, _POSITIVES, _NEGATIVES))
    if data.input_columns or not (query and positive):
        return None
    numbered = (column_of(table, [f"negative_{n}"]) for n in range(1, len(table.columns)))
    negatives = [column for column in (negative, *numbered) if column]
    grades = {positive: 1.0} | dict.fromkeys(negatives, 0.0)

    def rows() -> Iterator[Judged]:
        for where, row in table.rows([query, *grades]):
            text = text_in(row.get(query), where, query)
            filled = [c for c in grades if c == positive or row.get(c) not in (None, "")]
            found = ((_texts_in(row.get(c), where, c), grades[c]) for c in filled)
            yield where, text, text, [(each, grade) for texts, grade in found for each in texts]

    return Layout(rows)


def _graded(table: Table, data: Data, any_pairs: bool) -> Layout | None:
    query, passage = column_of(table, _QUERIES), column_of(table, _PASSAGES)
    if query and passage and not data.input_columns:
        columns = pairs.Columns(query, passage, column_of(table, _GRADES, data.label_column))
    elif (found := pairs.find_columns(table, data)) and (any_pairs or _repeats(table, found)):
        columns = found
    else:
        return None
    if any(isinstance(row.get(columns.second), list | dict) for row in first_rows(table, 1)):
        return Layout(functools.partial(_listed_rows, table, columns))
    ids = list(filter(None, [column_of(table, _QUERY_IDS)]))

    def rows() -> Iterator[Judged]:
        for sample, row in pairs.rows_of(table, columns, *ids):
            query, passage = sample.value
            key = repr([query, *(row.get(column) for column in ids)])
            yield sample.where, key, query, [(passage, sample.label)]

    return Layout(rows, columns)


def _repeats(table: Table, columns: pairs.Columns) -> bool:
    """Where no name says so: whole grades, and a first text that stays for several rows."""
    if column_of(table, _QUERIES) == columns.first:
        return True
    if has_header(table) and not columns.score:
        return False
    first = [sample for sample, _ in itertools.islice(pairs.rows_of(table, columns), FIRST_ROWS)]
    runs = len([*itertools.groupby(sample.value[0] for sample in first)])
    return 2 * runs <= len(first) and not any((sample.label or 0) % 1 for sample in first)


def _listed_rows(table: Table, columns: pairs.Columns) -> Iterator[Judged]:
    """A row for each query. MS MARCO keeps its passages and their grades in one column."""
    query, passage, score = columns.first, columns.second, columns.score
    for where, row in table.rows([query, passage, *filter(None, [score])]):
        cell: Any = row.get(passage)
        grades = row.get(score) if score else None
        if isinstance(cell, Mapping):
            cell, grades = cell.get("passage_text"), cell.get("is_selected")
        texts = _texts_in(cell, where, passage)
        judged: list[tuple[str, float | None]] = [(text, None) for text in texts]
        if score or grades is not None:
            if not isinstance(grades, list) or len(grades) != len(texts):
                raise BadInput(f"{where} needs a label for each of its {len(texts)} passages.")
            numbers = (score_in(grade, where, score or passage) for grade in grades)
            judged = list(zip(texts, numbers, strict=True))
        yield where, where, text_in(row.get(query), where, query), judged


def _texts_in(cell: Any, where: str, column: str) -> list[str]:
    require_no_spelt_list(cell, where, column)
    cells: list[Cells | str] = cell if isinstance(cell, list) else [cell]
    return [text_in(c.get("text") if isinstance(c, Mapping) else c, where, column) for c in cells]


def _samples(table: Table, layout: Layout) -> Iterator[Sample]:
    """A query's rows may lie apart, so the table is read whole."""
    queries: dict[str, tuple[str, str, list[tuple[str, float | None]]]] = {}
    for where, key, query, judged in layout.rows():
        known = queries.setdefault(key, (where, query, []))[2]
        # Triplets repeat a query's positive beside each of its negatives.
        known += [each for each in judged if not (judged[1:] and each in known)]
    kept = [each for each in queries.values() if any(g is None or g > 0 for _, g in each[2])]
    if queries and not kept:
        raise BadInput(f"No query of {table.name} has a passage with a label above 0.")
    if left_out := len(queries) - len(kept):
        note_once(table.notes, describe_left_out(left_out))
    for where, query, judged in kept:
        passages, grades = zip(*judged, strict=True)
        yield Sample(where, (query, *passages), None if None in grades else list(grades))


def _as_corpus(table: Table, layout: Layout) -> Corpus:
    """Each query is ranked against the passages of all."""

    @functools.cache
    def read() -> tuple[dict[str, tuple[str, str]], list[Query]]:
        ids: dict[str, tuple[str, str]] = {}
        queries: dict[str, Query] = {}
        for where, key, query, judged in layout.rows():
            for text, _ in judged:
                number, _ = ids.setdefault(text, (str(len(ids)), where))
                queries.setdefault(key, Query(where, query, {})).grades[number] = 1.0
            require_small_enough(len(ids), table.name)
        return {id_: (where, text) for text, (id_, where) in ids.items()}, list(queries.values())

    return Corpus(table.name, read, table.notes)
