"""Rows of a table, and streams. This source is copied into a shipped predict.py."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.kinds.predict import Manifest, Prepare, in_order, read_arrays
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


class StreamingModel(Classifier):
    """It keeps its states from one call to the next, and so serves one stream at a time."""

    def __init__(self, *parts: Any) -> None:
        self.reset()
        super().__init__(*parts)

    def reset(self) -> None:
        """Start a new stream, with states of zeros."""
        self.state: dict[int, Array] = {}

    def answer(self, inputs: Any) -> Arrays:
        """Given its states too, it is one plain call, which neither reads nor changes its own."""
        specs, states = self.manifest["inputs"], {given for _, given in self.manifest["states"]}
        if isinstance(inputs, dict) and any(specs[index]["name"] in inputs for index in states):
            return super().answer(inputs)
        if isinstance(inputs, list | tuple) and len(inputs) == len(specs):
            return super().answer(inputs)
        fresh = [index for index in range(len(specs)) if index not in states]
        given = in_order(inputs, {"inputs": [specs[index] for index in fresh]})
        arrays = dict(zip(fresh, given, strict=True))
        arrays |= self.state or {index: self._zeros(index, arrays) for index in states}
        try:
            outputs = super().answer([arrays[index] for index in range(len(specs))])
        except RuntimeError as error:
            raise RuntimeError(f"{error}. If the batch has changed, call reset().") from error
        self.state = {given: outputs[made].copy() for made, given in self.manifest["states"]}
        return outputs

    def predict(self, items: Any) -> list[Any]:
        """Each item is one step."""
        if isinstance(items, str | Path | dict | np.ndarray):
            items = [items]
        steps = (read_arrays(item) if isinstance(item, str | Path) else item for item in items)
        return [self.result(self.answer(inputs)) for inputs in steps]

    def _zeros(self, index: int, given: dict[int, Array]) -> Array:
        """An open axis is as long as it is in the inputs that were given."""
        spec = self.manifest["inputs"][index]
        shape = [size[0] if isinstance(size, list) else size for size in spec["shape"]]
        for places in self.manifest["axes"].values():
            sizes = [given[i].shape[dimension] for i, dimension in places if i in given]
            for dimension in (dimension for i, dimension in places if i == index and sizes):
                shape[dimension] = sizes[0]
        return np.zeros(shape, spec["dtype"])
