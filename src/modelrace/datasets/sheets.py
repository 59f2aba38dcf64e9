"""What CSV and Excel share: a header below any title, and rows with gaps and a total."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from modelrace.datasets import naming
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

HEADER_WITHIN_LINES = 50
_TOTAL = re.compile("(grand )?totals?:?", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+]?[.,]?[0-9][0-9.,]*(e[-+]?[0-9]+)?|true|false", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """One way to read one line as a header."""

    line: int
    delimiter: str
    columns: list[str]
    implied: bool = False
    """Whether the file has none, so that its rows start below `line` and may run wider."""

    @classmethod
    def of(cls, line: int, delimiter: str, cells: Iterable[str]) -> "Header":
        names = [name.strip() for name in cells]
        while names and not names[-1]:
            names.pop()
        return cls(line, delimiter, names)

    @property
    def form(self) -> tuple[str, int]:
        return self.delimiter, len(self.columns)

    @property
    def is_numbers(self) -> bool:
        return 2 * sum(bool(_NUMERIC.fullmatch(name)) for name in self.columns) >= len(self.columns)


FindHeader = Callable[[Sequence[Header], Data, str], Header]


def find_header(readings: Sequence[Header], data: Data, name: str) -> Header:
    """The first line that names most of what is wanted, or else the one above rows of numbers."""
    texts = {*naming.TEXTS, *itertools.chain(*naming.TEXT_PAIRS)}
    wanted = (
        set(map(naming.plain, data.input_columns)) or texts,
        {naming.plain(data.label_column)} if data.label_column else set(naming.LABELS),
    )
    scored = [
        (sum(not group.isdisjoint(map(naming.plain, each.columns)) for group in wanted), each)
        for each in readings
        if each.columns
    ]
    if not scored:
        raise BadInput(f"{name} has no header in its first {HEADER_WITHIN_LINES} lines.")
    most = max(found for found, _ in scored)
    best = [each for found, each in scored if found == most]
    header = max((e for e in best if e.line == best[0].line), key=lambda each: len(each.columns))
    # A label such as y or review makes a row look like a header, but rows stand above it.
    first = next((e for _, e in scored if e.line < header.line and e.form == header.form), None)
    if most == 1 and first and len(first.columns) > 1:
        most, header = 0, first
    # A title may be a word such as Target.
    if not most or (len(header.columns) == 1 and naming.plain(header.columns[0]) not in wanted[0]):
        header, most = next(((e, 1) for e in _above_numbers(readings)), (header, most))
    if not most and not (data.input_columns or data.label_column):
        raise BadInput(
            f"{name} has no header with text and label in its first {HEADER_WITHIN_LINES} lines, "
            f"nor one above columns of numbers; it starts with {', '.join(header.columns):.60}. "
            "Add one, or name the columns with --set input_column=NAME --set label_column=NAME."
        )
    return header


def _above_numbers(readings: Sequence[Header]) -> list[Header]:
    """The top of the wide lines just above the first line of numbers. The widest come first."""
    found = []
    for delimiter in {each.delimiter for each in readings}:
        lines = [each for each in readings if each.delimiter == delimiter and each.columns]
        first = next((each for each in lines if each.columns[1:] and each.is_numbers), None)
        width = len(first.columns) if first else 0
        wide = [e for e in lines if first and e.line < first.line and len(e.columns) >= width]
        # Units, or a row of missing values, may come between.
        while wide[1:] and wide[-2].line == wide[-1].line - 1:
            wide.pop()
        found += wide[-1:]
    return sorted(found, key=lambda each: (-len(each.columns), each.line, each.delimiter))


def is_total(cells: Iterable[object]) -> bool:
    first = next((cell for cell in cells if cell not in ("", None)), "")
    return isinstance(first, str) and bool(_TOTAL.fullmatch(first))


def data_rows(
    rows: Iterable[tuple[str, list[Any]]], header: Header, notes: list[str]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Without blank rows, a last row of totals, or the header again where files were joined."""
    filled = (
        (where, cells)
        for where, cells in rows
        if cells != header.columns and any(cell not in ("", None) for cell in cells)
    )
    for row, following in itertools.pairwise(itertools.chain(filled, [None])):
        assert row
        where, cells = row
        if following or not is_total(cells):
            yield where, dict(zip(header.columns, cells, strict=True))
        elif (note := f"left out {where}, a spreadsheet's total") not in notes:
            notes.append(note)
