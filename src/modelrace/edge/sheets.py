"""Reading a CSV of devices or measurements into records, ours and the user's alike."""

import csv
import difflib
import io
import re
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from modelrace.datasets.delimited import is_total, lines_of
from modelrace.errors import BadInput, unknown_name
from modelrace.progress import progress

Record = TypeVar("Record", bound=BaseModel)
_TWO_WAYS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
# Such as 2,5 or 1.250,5: any separator of thousands is the other mark.
_LAST_MARK = re.compile(
    r"(?:[0-9]*|[0-9]{1,3}(?:,[0-9]{3})+(?=\.)|[0-9]{1,3}(?:\.[0-9]{3})+(?=,))([.,])[0-9]+"
)


def read_sheet(path: Path, record: type[Record]) -> Iterator[tuple[str, Record]]:
    """Each row, after its place for an error to name. An empty cell is unknown."""
    try:
        lines = [line * (not line.startswith("```")) for _, line in lines_of(path)]
    except OSError as error:
        raise BadInput(f"Can't read {path}: {error.strerror}.") from error
    start, delimiter, columns = _header(path, lines, record)
    rows = csv.reader(io.StringIO("\n".join(lines[start:])), delimiter=delimiter, strict=True)
    found: list[tuple[str, dict[str, str]]] = []
    try:
        for row in rows:
            where, cells = f"{path.name}, line {start + rows.line_num}", [c.strip() for c in row]
            if not any(cells) or [*map(_plain, cells)][: len(columns)] == columns:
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
    mark = _decimal_mark(numbers, delimiter)
    for where, values in found:
        plain = {n: _number(values[n], mark, f"{where}: {n}") for n in numeric & values.keys()}
        yield where, _validated(record, values | plain, where)


def _is_number(annotation: object) -> bool:
    return annotation in (int, float) or any(map(_is_number, typing.get_args(annotation)))


def _decimal_mark(numbers: list[str], delimiter: str) -> str | None:
    """The one that the file's numbers show. With commas between cells, the point by default."""
    shown = (_LAST_MARK.fullmatch(text) for text in numbers if not _TWO_WAYS.fullmatch(text))
    marks = {match[1] for match in shown if match}
    marks = marks or ({"."} if delimiter == "," and "," not in "".join(numbers) else marks)
    return marks.pop() if len(marks) == 1 else None


def _number(text: str, mark: str | None, place: str) -> str:
    if _TWO_WAYS.fullmatch(text):
        if mark is None:
            raise BadInput(
                f"{place} is {text}, which reads two ways. Write it with no thousands separator, "
                "or with another number of decimals."
            )
    elif match := _LAST_MARK.fullmatch(text):
        mark = match[1]
    else:
        return text
    thousands = "." if mark == "," else ","
    return text.replace(thousands, "").replace(mark, ".")


def _header(path: Path, lines: list[str], record: type[BaseModel]) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            columns = [_plain(cell) for cell in cells]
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


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())
