"""Running text for a language model: a text file as it is, or a table's column of documents."""

import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path

from modelrace.datasets import naming, readers
from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.tables import FIRST_ROWS, Table
from modelrace.datasets.text_files import lines_of
from modelrace.datasets.texts import files, plain
from modelrace.errors import BadInput, OtherLayout
from modelrace.spec.cases import Data

_SUFFIXES = (".txt", ".text", ".raw", ".tokens", ".md")
_LONGEST_LINE = 64 << 20
_LABEL = 0
"""A text is its own right answer."""


def open_prose(data: Data) -> Dataset:
    """Its samples are pieces that make up one text. Only the last counts."""
    dataset = files.open_split(data, _read, _SUFFIXES)

    def samples() -> Iterator[Sample]:
        for piece, following in itertools.pairwise(itertools.chain(dataset.samples(), [None])):
            assert piece
            yield dataclasses.replace(piece, counts=following is None)

    return dataclasses.replace(dataset, samples=samples)


def _read(path: Path, data: Data) -> Dataset:
    if data.input_columns[1:]:
        raise BadInput("A language model is scored on one column of text. Name only one.")
    if path.suffix.lower() in (*readers.TABLES, ".json") or data.input_columns:
        return _from_table(path, data)

    def samples() -> Iterator[Sample]:
        for number, line in lines_of(path, _LONGEST_LINE):
            yield Sample(f"{path.name}, line {number}", f"{line}\n", _LABEL)

    return Dataset(path.name, samples)


def _is_one_column_of_words(table: Table) -> bool:
    """The first row may be a header that nothing marks as one."""
    cells = [cell for row in files.first_rows(table, FIRST_ROWS) for cell in row.values()]
    return len(table.columns) == 1 and None in map(files.number_of, cells[1:] or cells)


def _from_table(path: Path, data: Data) -> Dataset:
    table = files.open_table(path, data, plain.NAMES)
    column = files.column_of(table, plain.NAMES, next(iter(data.input_columns), None))
    if column is None and not _is_one_column_of_words(table):
        raise OtherLayout(
            f"{table.name} needs a column called text. It has {naming.listed(table.columns, 12)}. "
            "Or name the column with --set input_column=NAME."
        )
    name = column or table.columns[0]

    def samples() -> Iterator[Sample]:
        for where, row in table.rows([name]):
            if isinstance(cell := row.get(name), list | dict):
                raise BadInput(f"{where}, column {name} holds a {type(cell).__name__}, not text.")
            if cell is not None and cell == cell and (text := str(cell)).strip():
                # WikiText's rows are lines, and keep their endings.
                yield Sample(where, text if text.endswith("\n") else f"{text}\n\n", _LABEL)

    table.notes[:0] = naming.columns_used([name], None, table.columns)
    return Dataset(table.name, samples, notes=table.notes)
