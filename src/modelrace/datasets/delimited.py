"""CSV and TSV, as people and spreadsheets save them.

Quoting can't be told from a file's ending: GLUE's TSV has none, pandas' has, and in either a
text may start with a quote of its own. So each record is read in the way that gives it the
header's number of fields.
"""

import collections
import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from modelrace.datasets import naming
from modelrace.datasets.labels import number_in
from modelrace.datasets.sheets import (
    HEADER_WITHIN_LINES,
    FindHeader,
    Header,
    data_rows,
    find_header,
)
from modelrace.datasets.tables import MAX_COLUMNS, Table, require_narrow
from modelrace.datasets.text_files import MAX_LINE_CHARACTERS, Line, lines_of
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

DELIMITERS = "\t,;|"
MAX_RECORD_LINES = 1000
# With no second column, only its length tells one quoted text from rows between stray quotes.
_LINES_OF_A_LONE_TEXT = 50


def open_table(path: Path, data: Data, find: FindHeader = find_header) -> Table:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    first = list(itertools.islice(lines_of(path), HEADER_WITHIN_LINES + 1))
    if not any(line.strip() for _, line in first):
        raise BadInput(
            f"{path.name} has no header in its first {HEADER_WITHIN_LINES} lines."
            if first[HEADER_WITHIN_LINES:]
            else f"{path.name} is empty."
        )
    delimiters = dict.fromkeys(("," if path.suffix.lower() == ".csv" else "") + DELIMITERS)
    readings: list[Header] = []
    for (number, line), delimiter in itertools.product(first[:HEADER_WITHIN_LINES], delimiters):
        reading = Header.of(number, delimiter, split([line], delimiter) or ())
        # Below a header, a long text may hold that many commas.
        if not any(each.columns for each in readings if each.line < number):
            require_narrow(reading.columns, path.name)
        readings.append(Header(number, delimiter, reading.columns[: MAX_COLUMNS + 1]))
    header, notes = find(readings, data, path.name), list[str]()
    columns = header.columns
    label = naming.find_label(columns, data, path.name)

    def rows(_: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
        records = _Records(path, header, columns.index(label) if label else None)
        return data_rows(records, header, notes)

    return Table(path.name, columns, rows, header.delimiter, notes)


def split(lines: Iterable[str], delimiter: str) -> list[str] | None:
    """The fields of the first record under CSV's rules. None if it breaks them."""
    try:
        return next(csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True))
    except csv.Error:
        return None


class _Records:
    def __init__(self, path: Path, header: Header, label_at: int | None) -> None:
        self._name, self._label_at = path.name, label_at
        self._delimiter, self._width = header.form
        self._model = "the usual line" if header.implied else "the header"
        # The original STS Benchmark has notes on sources after some of its rows.
        self._may_run_wider = header.implied and self._width > 3
        self._source = itertools.islice(lines_of(path), header.line, None)
        self._ahead: collections.deque[Line] = collections.deque()
        self._labels: set[str] = set()

    def __iter__(self) -> Iterator[tuple[str, list[str]]]:
        while self._peek():
            taken: list[Line] = []
            quoted = split(self._lines(taken), self._delimiter)
            (number, text), fields = taken[0], self._fitted(quoted)
            if fields is None or (taken[1:] and self._swallows_rows(taken, fields)):
                self._ahead.extendleft(reversed(taken[1:]))
                if not text.replace(self._delimiter, "").replace('"', "").strip():
                    continue
                fields = self._fitted(text.split(self._delimiter))
            if fields is None:
                if len(taken) == MAX_RECORD_LINES:
                    raise BadInput(
                        f"{self._name}, line {number} opens a quote that isn't closed within "
                        f"{MAX_RECORD_LINES:,} lines, the limit."
                    )
                count = len(split([text], self._delimiter) or text.split(self._delimiter))
                raise BadInput(
                    f"{self._name}, line {number} has {count} fields where {self._model} has "
                    f"{self._width}. Look for a stray quote, or a {self._delimiter!r} outside "
                    "quotes."
                )
            if self._label_at is not None and len(self._labels) < 1000:
                self._labels.add(fields[self._label_at])
            yield f"{self._name}, line {number}", fields

    def _peek(self) -> bool:
        self._ahead.extend(itertools.islice(self._source, 0 if self._ahead else 1))
        return bool(self._ahead)

    def _lines(self, taken: list[Line]) -> Iterator[str]:
        """As many as the csv module asks for, to finish one record."""
        size = 0
        while len(taken) < MAX_RECORD_LINES and size < MAX_LINE_CHARACTERS and self._peek():
            taken.append(self._ahead.popleft())
            size += len(taken[-1][1])
            yield taken[-1][1] + "\n"

    def _fitted(self, fields: list[str] | None) -> list[str] | None:
        if fields is None or len(fields) < self._width:
            return None
        if "".join(fields[self._width :]).strip() and not self._may_run_wider:
            return None
        return [field.strip() for field in fields[: self._width]]

    def _swallows_rows(self, lines: list[Line], fields: list[str]) -> bool:
        """Whether a quoted text over several lines is really the rows between two stray quotes."""
        runs_on = self._width == 1 and len(lines) > _LINES_OF_A_LONE_TEXT
        if not (runs_on or all(self._is_record(t, fields) for _, t in lines if t.strip())):
            return False
        if self._delimiter == "\t":  # which a text hardly ever holds
            return True
        raise BadInput(
            f"{self._name}, lines {lines[0][0]} to {lines[-1][0]} are either one quoted text, or "
            "several rows with stray quotes. Join the lines, or remove the quotes."
        )

    def _is_record(self, text: str, whole: list[str]) -> bool:
        delimiter = self._delimiter
        fields = self._fitted(split([text], delimiter)) or self._fitted(text.split(delimiter))
        if fields is None or self._label_at is None or delimiter == "\t":
            return fields is not None and delimiter == "\t"
        label = fields[self._label_at]
        if f"{delimiter} " in text and delimiter not in text.replace(f"{delimiter} ", ""):
            return False  # punctuation
        if label in self._labels or label == whole[self._label_at]:
            return True
        if number_in(whole[self._label_at]) is not None:
            return bool(re.fullmatch(r"-?(0|[1-9][0-9]?)(\.[0-9]+)?", label))
        return bool(re.fullmatch(r"[\w-]+( [\w-]+)?", label))
