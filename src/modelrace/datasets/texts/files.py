"""Finding the file or shards of a split, and a table's header and cells."""

import functools
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from modelrace.datasets import folders, naming, readers
from modelrace.datasets.labels import number_in
from modelrace.datasets.samples import Dataset
from modelrace.datasets.sheets import HEADER_WITHIN_LINES, Header
from modelrace.datasets.tables import Cells, Table
from modelrace.errors import BadInput, OtherLayout
from modelrace.spec.cases import Data

_DEEPEST = 3
_SPELT_LIST = re.compile(r"""\[\]|\[['"{].*['"}]\]""", re.DOTALL)


def open_split(
    data: Data, read: Callable[[Path, Data], Dataset], suffixes: tuple[str, ...] = ()
) -> Dataset:
    """A file, or those of one split in a folder: tables, or files with these endings."""
    path = Path(data.source)
    if not path.exists():
        raise OtherLayout(f"This task takes a file or a folder as data, unlike {path.name}.")
    if not path.is_dir():
        return read(path, data)
    folder = path
    for _ in range(_DEEPEST):
        for endings in (readers.TABLES, suffixes):
            if files := readers.data_files(folder, endings):
                return readers.open_files(folder, files, data, read)
        inner = [entry for entry in folders.visible(folder) if entry.is_dir()]
        splits = [naming.split_of(entry.name) for entry in inner]
        if inner[1:] and any(splits):
            inner = [inner[splits.index(naming.choose_split(splits, data, folder.name))]]
        if len(inner) != 1:
            break
        folder = inner[0]
    endings_listed = ", ".join((*readers.TABLES, *suffixes))
    raise OtherLayout(f"{path} holds no one dataset in files of {endings_listed}. Name the file.")


def open_table(path: Path, data: Data, names: Collection[str]) -> Table:
    """Its header is the line with most of `names`. With none, its columns are 1, 2, 3 and so on."""
    if path.suffix.lower() not in (*readers.TABLES, ".txt", ".json"):
        raise OtherLayout(f"Can't read {path.name} as a table: {', '.join(readers.TABLES)}.")
    named = [*data.input_columns, *filter(None, [data.label_column])]
    wanted = {*names, *(naming.plain(name) for name in named if not name.isdecimal())}
    return readers.open_table(path, data, functools.partial(_find_header, wanted))


def has_header(table: Table) -> bool:
    return table.columns != _numbered(len(table.columns))


def column_of(table: Table, names: Sequence[str], given: str | None = None) -> str | None:
    if given:
        column: str | None = naming.find_column(given, table.columns, table.name)
    else:
        column = naming.first_named(names, table.columns)
    if column and sum(naming.plain(c) == naming.plain(column) for c in table.columns) > 1:
        raise BadInput(f"{table.name} has two columns called {column}. Rename one.")
    return column


def first_rows(table: Table, count: int) -> list[Cells]:
    return [row for _, row in itertools.islice(table.rows(table.columns), count)]


def text_in(cell: Any, where: str, column: str) -> str:
    """A spreadsheet makes a number of a text such as 1984."""
    if isinstance(cell, bool) or not isinstance(cell, str | int | float) or cell != cell:
        cell = ""
    if not (text := str(cell)).strip():
        raise BadInput(f"{where} has no text in column {column}. Fill it in or remove the row.")
    return text


def require_no_spelt_list(cell: Any, where: str, column: str) -> None:
    """pandas writes a list to CSV as its repr, which for an array has no commas."""
    if isinstance(cell, str) and (_SPELT_LIST.fullmatch(cell) or "'answer_start':" in cell):
        raise BadInput(
            f"{where}, column {column} is a Python list or dict written as text. Save the table "
            "as Parquet or JSON Lines."
        )


def number_of(cell: Any) -> float | None:
    """Also with a decimal comma: no score has thousands."""
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    return number_in(str(cell).strip().replace(",", "."))


def score_in(cell: Any, where: str, column: str) -> float:
    if (number := number_of(cell)) is None:
        held = "nothing" if cell in (None, "") else f"'{cell!s:.40}'"
        raise BadInput(f"{where}, column {column} holds {held}, where a number is needed.")
    return number


def note_once(notes: list[str], note: str) -> None:
    notes.extend([note] * (note not in notes))


def _find_header(wanted: set[str], readings: Sequence[Header], data: Data, name: str) -> Header:
    filled = [each for each in readings if each.columns]
    if not filled:
        raise BadInput(f"{name} is empty in its first {HEADER_WITHIN_LINES} lines.")
    widths = Counter(each.form for each in filled if each.columns[1:])
    if 2 * max(widths.values(), default=0) < len({each.line for each in filled}) - 1:
        widths.clear()  # a few commas or a stray tab, in one column of text
    usual = max(widths, key=lambda form: (widths[form], form[1]), default=None)

    def merit(each: Header) -> tuple[int, bool, int]:
        found = len(wanted.intersection(map(naming.plain, each.columns)))
        # Among rows of data, one cell that happens to be a column's name makes no header.
        above = (o for o in filled if o.line < each.line and o.form == each.form and o.columns[1:])
        follows_rows = any(all(map(str.strip, other.columns)) for other in above)
        is_row = found == 1 and each.line > filled[0].line
        is_row &= follows_rows or any(map(number_of, each.columns))
        return 0 if is_row else found, each.form == usual, -each.line

    best = max(filled, key=merit)
    if merit(best)[0] > 1 or (merit(best)[0] and (best.form == usual or best is filled[0])):
        return best
    delimiter, width = usual or filled[0].form
    own = (each for each in readings if each.delimiter == delimiter)
    title = list(itertools.takewhile(lambda each: len(each.columns) == 1 < width, own))
    return Header(len(title), delimiter, _numbered(width), implied=True)


def _numbered(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]
