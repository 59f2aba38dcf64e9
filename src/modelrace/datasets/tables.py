"""From a table's rows to samples, whichever format holds it."""

import contextlib
import decimal
import functools
import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from modelrace.datasets import naming
from modelrace.datasets.labels import number_in
from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.separators import decimal_mark, with_point
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

FIRST_ROWS = 50
"""They show which columns hold numbers."""
MAX_COLUMNS = 30_000
_MISSING = re.compile(r"|nan?|n/a|#n/a|null|none|\?|-|\.", re.IGNORECASE)
_LARGEST = float(np.finfo(np.float32).max)
_NUMBERS = (int, float, decimal.Decimal)

Cells = Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: Callable[[Sequence[str]], Iterator[tuple[str, Cells]]]
    """Each row's place and cells, in these columns at least."""
    delimiter: str | None = None
    notes: list[str] = field(default_factory=list)
    images: Sequence[str] = ()
    class_names: Callable[[str | None], Sequence[str]] = lambda _: ()
    """Of a label column."""
    typed: bool = False
    """Whether each column has one type. If not, 7 and 7.5 are both floats."""


def require_narrow(columns: Sequence[str], name: str) -> None:
    if len(columns) > MAX_COLUMNS:
        raise BadInput(
            f"{name} has {len(columns):,} columns, over the limit of {MAX_COLUMNS:,}. Use .npz."
        )


def as_dataset(table: Table, data: Data) -> Dataset:
    require_narrow(table.columns, table.name)
    masks = [name for name in table.images[1:] if naming.plain(name) in ("mask", "masks")]
    if masks and not data.label_column:
        data = replace(data, label_column=masks[0])
    columns, label = table.columns, naming.find_label(table.columns, data, table.name)
    named = [naming.find_column(name, columns, table.name) for name in data.input_columns]
    images = [name for name in table.images if naming.plain(name) not in naming.LABELS][:1]
    texts = [name for name in naming.text_columns(columns) if name != label]
    # A column called input may hold either.
    settled = images or [name for name in texts if naming.plain(name) != "input"]
    candidates = named or ([] if settled else naming.unclaimed(columns, label))
    first = [row for _, row in itertools.islice(table.rows(candidates), FIRST_ROWS)]
    if not (first or named or settled) and candidates[1:]:
        raise BadInput(f"{table.name} holds no samples.")
    # Alone, a column of digits with a word among them is text.
    least = 0.5 if candidates[1:] else 1
    cells = {name: [row.get(name) for row in first] for name in candidates if name not in settled}
    numeric = {name for name, own in cells.items() if _share_of_numbers(own) >= least}
    has_arrays = any(isinstance(row.get(name), list) for row in first[:1] for name in candidates)
    chosen = numeric == set(named) if named else not texts or numeric.issuperset(texts)
    if numeric and chosen and not has_arrays:
        return _Numbers(table, data, candidates, numeric).dataset()
    inputs, label = naming.choose_columns(columns, images or texts, data, table.name)
    table.notes[:0] = naming.columns_used(inputs, label, columns)
    samples = functools.partial(_samples, table, inputs, label, numeric)
    return Dataset(table.name, samples, table.class_names(label), table.notes, label)


def _share_of_numbers(cells: Sequence[Any]) -> float:
    filled = [c for c in cells if c is not None and not _MISSING.fullmatch(str(c)[:9].strip())]
    return sum(map(_is_number, filled)) / max(1, len(filled))


def _is_number(cell: Any) -> bool:
    if isinstance(cell, str):
        return number_in(with_point(cell.strip(), lambda: ".", "")) is not None
    return isinstance(cell, _NUMBERS)


def _samples(
    table: Table, inputs: list[str], label: str | None, numeric: set[str]
) -> Iterator[Sample]:
    """Images, texts or arrays."""
    for where, row in table.rows([*inputs, *filter(None, [label])]):
        values = {name: _decoded(row.get(name)) for name in inputs}
        if empty := [name for name, value in values.items() if value is None]:
            raise BadInput(f"{where} has nothing in {empty[0]}.")
        # A spreadsheet makes a number of a text such as 1984.
        for name in (n for n in inputs if n not in numeric and isinstance(values[n], _NUMBERS)):
            values[name] = str(values[name])
        parts = tuple(values.values())
        are_texts = all(isinstance(part, str) for part in parts)
        if are_texts and parts[2:]:
            raise BadInput(f"{table.name} gives a text or a pair of them, and not {len(parts)}.")
        if are_texts and table.delimiter and not any(parts):
            raise BadInput(f"{where} has no text in {inputs[0]}. Fill it in or remove the row.")
        answer = _decoded(row.get(label)) if label else None
        if isinstance(answer, str):
            has_comma = table.delimiter != "," and re.fullmatch("-?[0-9]+,[0-9]+", answer)
            answer = answer.replace(",", ".") if has_comma else answer or None
        yield Sample(where, (parts if are_texts else values) if parts[1:] else parts[0], answer)


def _decoded(cell: Any) -> Any:
    if isinstance(cell, list):
        with contextlib.suppress(ValueError):  # a ragged list stays one
            return np.asarray(cell)
    return cell


class _Numbers:
    """A table whose inputs are columns of numbers. A sample is a dict of them, or one alone."""

    def __init__(self, table: Table, data: Data, inputs: list[str], numeric: set[str]) -> None:
        self._table, self._numeric = table, numeric
        self._inputs, self._label = naming.choose_columns(table.columns, inputs, data, table.name)
        names = {naming.plain(name) for name in self._inputs}
        is_coordinate = naming.plain(self._label or "") == "y" and "z" in names
        has_several = not self._label and not names.isdisjoint(naming.LABELS)
        if not data.label_column and (is_coordinate or has_several):
            raise naming.unclear_column("label", table.columns, table.name)

    def dataset(self) -> Dataset:
        table, inputs, label = self._table, self._inputs, self._label
        used = {*inputs, label}
        notes = [f"labels from {label}" if label else "no column is named as the label"]
        if left := [name or "one with no name" for name in table.columns if name not in used]:
            notes.append(f"left out the column{'s' * bool(left[1:])} {naming.listed(left)}")
        table.notes[:0] = notes
        names = table.class_names(label)
        return Dataset(table.name, self._samples, names, table.notes, label, tuple(inputs))

    def _samples(self) -> Iterator[Sample]:
        inputs, label = self._inputs, self._label
        for where, row in self._table.rows([*inputs, *filter(None, [label])]):
            values = {name: self._number(row.get(name), where, name) for name in inputs}
            value = values if inputs[1:] else values[inputs[0]]
            yield Sample(where, value, self._answer(row.get(label), where) if label else None)

    def _number(self, cell: Any, where: str, column: str) -> float:
        number = self._parsed(cell, where, column) if isinstance(cell, str) else cell
        if isinstance(number, _NUMBERS) and number == number:  # NaN is not
            if not -_LARGEST <= number <= _LARGEST:
                raise BadInput(f"{where}, column {column} is too large for a 32-bit float.")
            return number if self._table.typed and isinstance(number, int) else float(number)
        if cell is None or _MISSING.fullmatch(str(cell).strip()):
            raise BadInput(f"{where}, column {column} has no value. Fill it in or remove the row.")
        advice = "Correct it."
        if column not in self._numeric:
            advice = "Name the inputs with --set input_column=A,B, or turn it into numbers."
            if not self._label:
                advice += " If it is the label, say so with --set label_column=NAME."
        raise BadInput(
            f"{where}, column {column} holds '{cell!s:.40}', which is no number. {advice}"
        )

    def _parsed(self, text: str, where: str, column: str) -> float | None:
        text = text.strip()
        # Most are plain. Only three decimals could be thousands instead.
        if text[-4:-3] != "." and (number := number_in(text)) is not None:
            return number
        return number_in(with_point(text, lambda: self._mark, f"{where}, column {column}"))

    def _answer(self, cell: Any, where: str) -> Any:
        if isinstance(cell, str):
            place = f"{where}, column {self._label}"
            return with_point(cell.strip(), lambda: self._mark, place) or None
        if isinstance(cell, float | decimal.Decimal):
            return None if math.isnan(cell) else float(cell)
        return _decoded(cell)

    @functools.cached_property
    def _mark(self) -> str | None:
        columns = [*self._inputs, *filter(None, [self._label])]
        cells = (row.get(name) for _, row in self._table.rows(columns) for name in columns)
        texts = (cell.strip() for cell in cells if isinstance(cell, str))
        return decimal_mark(texts, self._table.delimiter)
