"""From a table's rows to vectors. This source is copied into a shipped predict.py."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.kinds.predict import Manifest, Prepare, read_arrays
from modelrace.kinds.supervised.predict import Classifier
from modelrace.spec.arrays import Array, Arrays


def row_vector(row: Any, columns: Sequence[str]) -> Array:
    """A row is a dict by column, or its numbers in order."""
    if isinstance(row, Mapping):
        if not all(name in row for name in columns):
            loose = {str(name).strip().casefold(): value for name, value in row.items()}
            row = {n: loose[n.casefold()] for n in columns if n.casefold() in loose}
        if missing := [name for name in columns if name not in row]:
            raise ValueError(f"The row has no column {missing[0]}.")
        row = [row[name] for name in columns]
    vector = np.asarray(row, np.float32)
    if vector.shape != (len(columns),):
        raise ValueError(f"A row has {len(columns)} numbers, and not {vector.shape}.")
    if not (finite := np.isfinite(vector)).all():
        raise ValueError(f"The row has no value in column {columns[int(finite.argmin())]}.")
    return vector


def from_rows(manifest: Manifest) -> Prepare:
    columns = manifest["preprocessing"]["columns"]

    def prepare(rows: Sequence[Any]) -> Arrays:
        parsed = (json.loads(row) if isinstance(row, str) else row for row in rows)
        return [np.stack([row_vector(row, columns) for row in parsed])]

    return prepare


class TableModel(Classifier):
    def predict(self, items: Any) -> list[Any]:
        """A result for each row: of a .csv or .npy file, an array or a DataFrame, or in a list."""
        if hasattr(items, "to_dict"):
            items = items.to_dict("records")
        is_one = isinstance(items, str | Path | Mapping)
        if is_one or (len(items) and isinstance(items[0], int | float | np.number)):
            items = [items]
        return super().predict([row for item in items for row in self.rows_in(item)])

    def rows_in(self, item: Any) -> Any:
        if not isinstance(item, str | Path) or str(item).lstrip().startswith(("{", "[")):
            return [item]
        if str(item).lower().endswith(".npy"):
            return np.atleast_2d(read_arrays(item)[0])
        if not str(item).lower().endswith(".csv"):
            raise ValueError(f"Rows come as JSON, or in a .csv or .npy file, and not as {item}.")
        with Path(item).open(encoding="utf-8-sig", newline="") as file:
            header, *rows = [row for row in csv.reader(file) if any(row)] or [[]]
        for number, row in enumerate(rows or [[]], 1):
            if not row or len(row) != len(header):
                raise ValueError(
                    f"Row {number} of {item} has {len(row)} fields, not {len(header)}."
                )
        return [{n: cell or "nan" for n, cell in zip(header, row, strict=True)} for row in rows]
