"""Reading a CSV of devices or measurements into records, ours and the user's alike."""

import csv
import difflib
import io
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from modelrace.datasets import naming
from modelrace.datasets.delimited import split
from modelrace.datasets.separators import decimal_mark, with_point
from modelrace.datasets.sheets import is_total
from modelrace.datasets.text_files import read_text
from modelrace.errors import BadInput, unknown_name
from modelrace.progress import progress

Record = TypeVar("Record", bound=BaseModel)
_MOST_MIB = 4


def read_sheet(path: Path, record: type[Record]) -> Iterator[tuple[str, Record]]:
    """Each row, after its place for an error to name. An empty cell is unknown."""
    lines = [line * (not line.startswith("```")) for line in read_text(path, _MOST_MIB).split("\n")]
    start, delimiter, columns = _header(path, lines, record)
    rows = csv.reader(io.StringIO("\n".join(lines[start:])), delimiter=delimiter, strict=True)
    found: list[tuple[str, dict[str, str]]] = []
    try:
        for row in rows:
            where, cells = f"{path.name}, line {start + rows.line_num}", [c.strip() for c in row]
            if not any(cells) or [*map(naming.plain, cells)][: len(columns)] == columns:
                continue
            if any(cells[len(columns) :]):
                raise BadInput(f"{where} has more cells than the header. Quote those with commas.")
            if is_total(cells):
                progress.info("warning: left out %s, a spreadsheet's total", where)
                continue
            found.append((where, {n: c for n, c in zip(columns, cells, strict=False) if n and c}))
    except csv.Error as error:
        raise BadInput(f"{path.name}, line {start + rows.line_num}: {error}.") from error
    numeric = {name for name, field in record.model_fields.items() if _is_number(field.annotation)}
    numbers = [cell for _, values in found for name, cell in values.items() if name in numeric]
    mark = decimal_mark(numbers, delimiter)
    for where, values in found:
        given = numeric & values.keys()
        plain = {n: with_point(values[n], lambda: mark, f"{where}: {n}") for n in given}
        yield where, _validated(record, values | plain, where)


def _is_number(annotation: object) -> bool:
    return annotation in (int, float) or any(map(_is_number, typing.get_args(annotation)))


def _header(path: Path, lines: list[str], record: type[BaseModel]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            columns = [naming.plain(cell) for cell in split([line], delimiter) or ()]
            if "device" in columns and columns[1:]:
                _check_columns(path, [name for name in columns if name], record)
                return number, delimiter, columns
    raise BadInput(f"{path.name} needs a header with the column device, and at least one more.")


def _check_columns(path: Path, columns: list[str], record: type[BaseModel]) -> None:
    """A misspelt one would pass for unknown."""
    known = record.model_fields
    for name in columns:
        if name not in known and difflib.get_close_matches(name, known, cutoff=0.75):
            raise BadInput(f"{path.name}: {unknown_name('column', name, known)}")
        if name not in known:
            progress.info("warning: the column %s of %s isn't used", name, path.name)
        if columns.count(name) > 1:
            raise BadInput(f"{path.name} has two columns called {name}.")


def _validated(record: type[Record], values: dict[str, str], where: str) -> Record:
    try:
        return record.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        found = f", not '{values[name]}'" if name in values else ""
        problem = first["msg"].removeprefix("Value error, ").replace("Input should", "must")
        raise BadInput(f"{where}: {name}: {problem}{found}.") from None
