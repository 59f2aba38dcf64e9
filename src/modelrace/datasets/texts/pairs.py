"""Pairs of texts with a score, as the STS Benchmark has them."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from modelrace.datasets import naming
from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.tables import FIRST_ROWS, Cells, Table
from modelrace.datasets.texts.files import (
    column_of,
    first_rows,
    has_header,
    note_once,
    number_of,
    score_in,
    text_in,
)
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

_PAIRS = (
    *(pair for pair in naming.TEXT_PAIRS if pair != ("question", "sentence")),
    *((f"{word}_1", f"{word}_2") for word in ("sentence", "text", "question")),
    ("sentence_a", "sentence_b"),
    ("sent1", "sent2"),
    ("s1", "s2"),
)
SCORES = (
    *("score", "similarity", "similarity_score", "relatedness_score", "relevance", "label"),
    *("labels", "is_duplicate", "is_selected", "relevant", "rel", "sim", "target"),
)
NAMES = (*itertools.chain(*_PAIRS), *SCORES)
_ORIGINAL_STS_WIDTH = 7


@dataclass(frozen=True)
class Columns:
    first: str
    second: str
    score: str | None


def find_columns(table: Table, data: Data) -> Columns | None:
    if len(data.input_columns) > 2:
        raise BadInput(f"Name one or two input columns, and not {len(data.input_columns)}.")
    if not (has_header(table) or data.input_columns):
        return _by_content(table)
    named = [column_of(table, (), given) for given in data.input_columns]
    for pair in [named] if named else ([column_of(table, [n]) for n in p] for p in _PAIRS):
        if len(pair) == 2 and pair[0] and pair[1]:
            return Columns(pair[0], pair[1], column_of(table, SCORES, data.label_column))
    return None


def rows_of(table: Table, columns: Columns, *more: str) -> Iterator[tuple[Sample, Cells]]:
    first, second, score = columns.first, columns.second, columns.score
    wanted = list(dict.fromkeys(filter(None, [first, second, score, *more])))
    for index, (where, row) in enumerate(table.rows(wanted)):
        if not index and score and not has_header(table) and _is_heading(row, score):
            note_once(table.notes, f"took {where} for a header")
            continue
        texts = tuple(text_in(row.get(column), where, column) for column in (first, second))
        yield Sample(where, texts, score_in(row.get(score), where, score) if score else None), row


def as_dataset(table: Table, columns: Columns) -> Dataset:
    table.notes[:0] = describe(table, columns)
    return Dataset(
        table.name,
        lambda: (sample for sample, _ in rows_of(table, columns)),
        notes=table.notes,
        label_column=columns.score,
    )


def describe(table: Table, columns: Columns) -> list[str]:
    if has_header(table):
        return naming.columns_used([columns.first, columns.second], columns.score, table.columns)
    scores = f", and the score in column {columns.score}" if columns.score else ""
    return [f"texts in columns {columns.first} and {columns.second}{scores}"]


def _is_heading(row: Cells, score: str) -> bool:
    is_named = bool(row[score]) and number_of(row[score]) is None
    return is_named and all(len(str(cell).split()) <= 2 for cell in row.values())


def _by_content(table: Table) -> Columns | None:
    """Without a header: two columns of text, and one of numbers."""
    if len(table.columns) < 3:
        return None
    rows = first_rows(table, FIRST_ROWS)
    numeric = [
        column
        for column in table.columns
        if 2 * sum(number_of(row[column]) is not None for row in rows) >= len(rows)
    ]
    if len(table.columns) >= _ORIGINAL_STS_WIDTH and "5" in numeric and "6" not in numeric:
        return Columns("6", "7", "5")
    texts = [column for column in table.columns if column not in numeric]
    if len(texts) == 2 and len(numeric) == 1:
        return Columns(texts[0], texts[1], numeric[0])
    return None
