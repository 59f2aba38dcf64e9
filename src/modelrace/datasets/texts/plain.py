"""Texts alone: a table's column, or the lines of a text file."""

from collections.abc import Iterator
from pathlib import Path

from modelrace.datasets import naming
from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.tables import Table
from modelrace.datasets.text_files import lines_of
from modelrace.datasets.texts.files import column_of, text_in
from modelrace.spec.cases import Data

NAMES = (*naming.TEXTS, "texts", "sentences", "passage", "document", "query", "question")


def from_table(table: Table, data: Data) -> Dataset | None:
    column = column_of(table, NAMES, next(iter(data.input_columns), None))
    if column is None or data.input_columns[1:]:
        return None

    def samples() -> Iterator[Sample]:
        for where, row in table.rows([column]):
            yield Sample(where, text_in(row.get(column), where, column))

    table.notes[:0] = naming.columns_used([column], None, table.columns)
    return Dataset(table.name, samples, notes=table.notes)


def from_lines(path: Path) -> Dataset:
    def samples() -> Iterator[Sample]:
        lines = ((number, line) for number, line in lines_of(path) if line.strip())
        for index, (number, line) in enumerate(lines):
            if index or naming.plain(line) not in NAMES:
                yield Sample(f"{path.name}, line {number}", line.strip())

    return Dataset(path.name, samples, notes=["each line is a text"])
