"""Text and labels in CSV or TSV, as people and spreadsheets save them.

Quoting can't be told from a file's ending: GLUE's TSV has none, pandas' has, and in either a
text may start with a quote of its own. So each record is read in the way that gives it the
header's number of fields.
"""

import codecs
import collections
import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from modelrace.datasets import naming
from modelrace.datasets.labels import number_in
from modelrace.datasets.samples import Dataset, Sample
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

MAX_LINE_CHARACTERS = 1 << 20
MAX_RECORD_LINES = 1000
_HEADER_WITHIN_LINES = 50
# With no second column, only its length tells one quoted text from rows between stray quotes.
_LINES_OF_A_LONE_TEXT = 50
_DELIMITERS = "\t,;|"
_UNDECODED = re.compile("[\udc80-\udcff]")
_TOTAL = re.compile("(grand )?totals?:?", re.IGNORECASE)

Line = tuple[int, str]


@dataclass(frozen=True)
class _Layout:
    header_line: int
    delimiter: str
    columns: list[str]


def read(path: Path, data: Data) -> Dataset:
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    layout = _find_header(path, data)
    columns = layout.columns
    inputs, label = naming.choose_columns(columns, naming.text_columns(columns), data, path.name)
    if len(inputs) > 2:
        raise BadInput("A CSV or TSV gives a text or a pair of them. Save numbers as .npz.")
    label_at = columns.index(label) if label else None

    notes = naming.columns_used(inputs, label, columns)

    def samples() -> Iterator[Sample]:
        records = itertools.chain(_Records(path, layout, label_at), [None])
        for record, following in itertools.pairwise(records):
            assert record
            number, fields = record
            where = f"{path.name}, line {number}"
            if not following and is_total(fields):
                if (note := f"left out {where}, a spreadsheet's total") not in notes:
                    notes.append(note)
                return
            texts = tuple(fields[columns.index(column)] for column in inputs)
            if not any(texts):
                raise BadInput(f"{where} has no text in {inputs[0]}. Fill it in or remove the row.")
            value = fields[label_at] if label_at is not None else ""
            if layout.delimiter != "," and re.fullmatch("-?[0-9]+,[0-9]+", value):
                value = value.replace(",", ".")
            yield Sample(where, texts if texts[1:] else texts[0], value or None)

    return Dataset(path.name, samples, notes=notes)


def is_total(cells: Iterable[str]) -> bool:
    return bool(_TOTAL.fullmatch(next(filter(None, cells), "")))


def lines_of(path: Path) -> Iterator[Line]:
    with path.open("rb") as raw:
        start = raw.read(4)
    if start.startswith(b"PK\x03\x04"):
        raise BadInput(f"{path.name} is a workbook or a zip file. Save it as CSV.")
    utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding, errors = ("utf-16", "replace") if utf16 else ("utf-8-sig", "surrogateescape")
    with path.open(encoding=encoding, errors=errors) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise BadInput(f"{path.name}, line {number} is over the limit of 1 MiB.")
            if "\0" in line:
                raise BadInput(f"{path.name}, line {number} holds a NUL. Save it as UTF-8 text.")
            if _UNDECODED.search(line):
                raise BadInput(f"{path.name}, line {number}: this is not UTF-8. Save it as UTF-8.")
            yield number, line.removesuffix("\n")


def _quoted(text: str, delimiter: str) -> list[str] | None:
    """The fields of one record under CSV's rules. None if it breaks them."""
    try:
        rows = csv.reader([text], delimiter=delimiter, strict=True, skipinitialspace=True)
        return next(rows)
    except csv.Error:
        return None


def _find_header(path: Path, data: Data) -> _Layout:
    """The first line that names most of what is wanted, under any delimiter."""
    texts = {*naming.TEXTS, *itertools.chain(*naming.TEXT_PAIRS)}
    wanted = (
        set(map(naming.plain, data.input_columns)) or texts,
        {naming.plain(data.label_column)} if data.label_column else set(naming.LABELS),
    )
    candidates = []
    for number, line in itertools.islice(lines_of(path), _HEADER_WITHIN_LINES):
        for delimiter in ("\t" if path.suffix.lower() != ".csv" else ",") + _DELIMITERS:
            names = [name.strip() for name in _quoted(line, delimiter) or ()]
            while names and not names[-1]:
                names.pop()
            if names:
                found = sum(bool(group & set(map(naming.plain, names))) for group in wanted)
                candidates.append((found, _Layout(number, delimiter, names)))
    if not candidates:
        if next(itertools.islice(lines_of(path), _HEADER_WITHIN_LINES, None), None):
            raise BadInput(f"{path.name} has no header in its first {_HEADER_WITHIN_LINES} lines.")
        raise BadInput(f"{path.name} is empty.")
    most = max(found for found, _ in candidates)
    best = [layout for found, layout in candidates if found == most]
    same_line = [layout for layout in best if layout.header_line == best[0].header_line]
    layout = max(same_line, key=lambda layout: len(layout.columns))
    # A label such as y or review makes a row look like a header, but rows stand above it.
    above = (other for _, other in candidates if other.header_line < layout.header_line)
    form = (layout.delimiter, len(layout.columns))
    first = next((other for other in above if (other.delimiter, len(other.columns)) == form), None)
    if most == 1 and first and len(first.columns) > 1:
        most, layout = 0, first
    if not most and not (data.input_columns or data.label_column):
        raise BadInput(
            f"{path.name} has no header with text and label in its first "
            f"{_HEADER_WITHIN_LINES} lines; it starts with {', '.join(layout.columns):.60}. "
            "Add one, or name the columns with --set input_column=NAME --set label_column=NAME."
        )
    return layout


class _Records:
    def __init__(self, path: Path, layout: _Layout, label_at: int | None) -> None:
        self._path, self._layout, self._label_at = path, layout, label_at
        self._width = len(layout.columns)
        self._source = itertools.islice(lines_of(path), layout.header_line, None)
        self._ahead: collections.deque[Line] = collections.deque()
        self._labels: set[str] = set()

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        delimiter = self._layout.delimiter
        while line := self._peek(0):
            number, text = line
            fields, span = self._fitted(_quoted(text, delimiter)), 1
            if fields is None and '"' in text:
                fields, span = self._spanning()
            if fields is None:
                fields = self._fitted(text.split(delimiter))
            for _ in range(span):
                self._ahead.popleft()
            if not text.replace(delimiter, "").replace('"', "").strip():
                continue
            if fields is None:
                count = len(_quoted(text, delimiter) or text.split(delimiter))
                raise BadInput(
                    f"{self._path.name}, line {number} has {count} fields where the header has "
                    f"{self._width}. Look for a stray quote, or a {delimiter!r} outside quotes."
                )
            if fields != self._layout.columns:  # files joined end to end repeat their header
                if self._label_at is not None and len(self._labels) < 1000:
                    self._labels.add(fields[self._label_at])
                yield number, fields

    def _peek(self, offset: int) -> Line | None:
        self._ahead.extend(itertools.islice(self._source, max(0, offset + 1 - len(self._ahead))))
        return self._ahead[offset] if offset < len(self._ahead) else None

    def _fitted(self, fields: list[str] | None) -> list[str] | None:
        if fields is None or len(fields) < self._width or "".join(fields[self._width :]).strip():
            return None
        return [field.strip() for field in fields[: self._width]]

    def _spanning(self) -> tuple[list[str] | None, int]:
        """A record whose quoted text runs over several lines, and how many."""
        texts = [self._ahead[0][1]]
        while len(texts) < MAX_RECORD_LINES and (line := self._peek(len(texts))):
            texts.append(line[1])
            if '"' not in line[1].replace('""', ""):
                continue
            fields = self._fitted(_quoted("\n".join(texts), self._layout.delimiter))
            if fields:
                # Two stray quotes would swallow all the records between them.
                runs_on = self._width == 1 and len(texts) > _LINES_OF_A_LONE_TEXT
                if not (runs_on or all(self._is_record(t, fields) for t in texts if t.strip())):
                    return fields, len(texts)
                if self._layout.delimiter == "\t":  # which a text hardly ever holds
                    return None, 1
                raise BadInput(
                    f"{self._path.name}, lines {self._ahead[0][0]} to {line[0]} are either one "
                    "quoted text, or several rows with stray quotes. Join the lines, or remove "
                    "the quotes."
                )
            if not _quoted("\n".join(texts) + '"', self._layout.delimiter):
                break  # no later quote can close it
        return None, 1

    def _is_record(self, text: str, whole: list[str]) -> bool:
        delimiter = self._layout.delimiter
        fields = self._fitted(_quoted(text, delimiter)) or self._fitted(text.split(delimiter))
        if fields is None or self._label_at is None:
            return fields is not None and delimiter == "\t"
        label = fields[self._label_at]
        if delimiter == "\t":
            return True
        if f"{delimiter} " in text and delimiter not in text.replace(f"{delimiter} ", ""):
            return False  # punctuation
        if label in self._labels or label == whole[self._label_at]:
            return True
        if number_in(whole[self._label_at]) is not None:
            return bool(re.fullmatch(r"-?(0|[1-9][0-9]?)(\.[0-9]+)?", label))
        return bool(re.fullmatch(r"[\w-]+( [\w-]+)?", label))
