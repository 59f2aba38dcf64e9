"""Excel workbooks, read a row at a time."""

import contextlib
import itertools
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import openpyxl

from modelrace.datasets import naming
from modelrace.datasets.sheets import (
    HEADER_WITHIN_LINES,
    FindHeader,
    Header,
    data_rows,
    find_header,
)
from modelrace.datasets.tables import Table
from modelrace.errors import BadInput, one_line
from modelrace.spec.cases import Data

_MOST_BESIDE_SHEETS_MIB = 64
_MOST_SHEET_MIB = 1024


def open_table(path: Path, data: Data, find: FindHeader = find_header) -> Table:
    title, header, others = _find_sheet(path, data, find)
    name, columns = f"{path.name} ({title})" if others else path.name, header.columns
    notes = [f"left out the sheet {other}" for other in others]

    def cells() -> Iterator[tuple[str, list[Any]]]:
        with _opened(path) as book:
            for number, row in itertools.islice(_rows(book[title]), header.line, None):
                if any(cell not in ("", None) for cell in row[len(columns) :]):
                    raise BadInput(f"{name}, row {number} has a cell beyond the header's last.")
                yield f"{name}, row {number}", (row + [None] * len(columns))[: len(columns)]

    return Table(name, columns, lambda _: data_rows(cells(), header, notes), notes=notes)


def _find_sheet(path: Path, data: Data, find: FindHeader) -> tuple[str, Header, list[str]]:
    """The only sheet with a header, or the one that is named for the split; and the others."""
    headers, errors = {}, {}
    with _opened(path) as book:
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            readings = [
                Header.of(number, "", ("" if cell is None else str(cell) for cell in row))
                for number, row in itertools.islice(_rows(sheet), HEADER_WITHIN_LINES)
            ]
            try:
                if any(each.columns for each in readings):
                    headers[sheet.title] = find(readings, data, path.name)
            except BadInput as error:
                errors[sheet.title] = error
    if not headers:
        empty = f"{path.name} has no header in its first {HEADER_WITHIN_LINES} rows."
        raise next(iter(errors.values()), BadInput(empty))
    titles = list(headers)
    if titles[1:] and any(map(naming.split_of, titles)):
        split = naming.choose_split(map(naming.split_of, titles), data, path.name)
        titles = [title for title in titles if naming.split_of(title) == split]
    if titles[1:]:
        raise BadInput(
            f"{path.name} has data on several sheets: {', '.join(titles):.80}. Name them for "
            "their splits, such as train and test, or keep one."
        )
    return titles[0], headers[titles[0]], [t for t in (*headers, *errors) if t != titles[0]]


def _rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    sheet.reset_dimensions()  # some writers state a size that leaves rows out
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        yield number, [cell.strip() if isinstance(cell, str) else cell for cell in row]


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        _require_within_limits(path)
        with warnings.catch_warnings(action="ignore"):  # about styles
            book = openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)
        with contextlib.closing(book):
            yield book
    except BadInput:
        raise
    except Exception as error:  # of zip files, XML and workbooks
        raise BadInput(
            f"{path.name} is damaged, locked with a password, or not a workbook: {one_line(error)}"
        ) from error


def _require_within_limits(path: Path) -> None:
    """Sheets are streamed. Texts and styles are held whole."""
    with zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
    sheets = [part.file_size for part in parts if "worksheets/" in part.filename]
    beside = sum(part.file_size for part in parts) - sum(sheets)
    if beside > _MOST_BESIDE_SHEETS_MIB << 20 or max(sheets, default=0) > _MOST_SHEET_MIB << 20:
        raise BadInput(
            f"{path.name} unpacks to more than {_MOST_BESIDE_SHEETS_MIB} MiB of text or "
            f"{_MOST_SHEET_MIB:,} MiB for a sheet, the limits. Save it as CSV."
        )
