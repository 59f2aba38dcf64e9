""".npz files, read a row at a time."""

import contextlib
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from modelrace.datasets import naming
from modelrace.datasets.samples import Dataset, Picture, Sample
from modelrace.errors import BadInput, one_line
from modelrace.spec.cases import Data


def read(path: Path, data: Data) -> Dataset:
    with _opened(path) as archive:
        keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        members, name = {key: key for key in keys}, path.name
        if not data.input_columns and any(map(naming.split_of, keys)):
            split = naming.choose_split(map(naming.split_of, keys), data, path.name)
            members = {
                re.sub(f"(?i)[_-]?{split}[_-]?", "", key): key
                for key in keys
                if naming.split_of(key) == split
            }
            name = f"{path.name} ({split})"
        if list(members) == ["arr_0", "arr_1"] and not (data.input_columns or data.label_column):
            members = {"x": "arr_0", "y": "arr_1"}
        lengths = {}
        for column, key in members.items():
            with archive.open(f"{key}.npy") as file:
                lengths[column] = (_header(file)[0] or (0,))[0]
    columns = list(members)
    inputs, label = naming.choose_columns(columns, _likely_inputs(columns, data), data, path.name)
    used = [*inputs, *([label] if label else [])]
    if len({lengths[column] for column in used}) > 1:
        counts = ", ".join(f"{members[column]} has {lengths[column]:,}" for column in used)
        raise BadInput(
            f"The arrays of {path.name} differ in length: {counts}. If some are not inputs, "
            "name those that are with --set input_column=NAME."
        )

    def samples() -> Iterator[Sample]:
        with _opened(path) as archive:
            streams = [_rows(archive, members[column], path) for column in used]
            for number, cells in enumerate(zip(*streams, strict=True), 1):
                values = dict(zip(inputs, cells, strict=False))
                value = _picture_or_itself(cells[0]) if len(inputs) == 1 else values
                yield Sample(f"{name}, row {number}", value, cells[-1] if label else None)

    return Dataset(name, samples)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except BadInput:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise BadInput(f"{path.name} is damaged, or not an .npz: {one_line(error)}") from error


def _likely_inputs(columns: list[str], data: Data) -> list[str]:
    """Every array but the label, provided that it is clear which one that is."""
    label = data.label_column or naming.first_named(naming.LABELS, columns)
    lists_of_names = ("classes", "class_names")
    inputs = [column for column in columns if naming.plain(column) not in lists_of_names]
    return inputs if label else inputs[:1]


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    if np.lib.format.read_magic(file) == (1, 0):
        return np.lib.format.read_array_header_1_0(file)
    return np.lib.format.read_array_header_2_0(file)


def _rows(archive: zipfile.ZipFile, key: str, path: Path) -> Iterator[Any]:
    with archive.open(f"{key}.npy") as file:
        shape, by_columns, dtype = _header(file)
        if dtype.hasobject or not shape:
            raise BadInput(
                f"{key} in {path.name} holds Python objects or a single value. Save a plain array "
                "of numbers or strings, with a row for each sample."
            )
        if by_columns:  # no row of it is in one piece
            rows = iter(np.frombuffer(file.read(), dtype).reshape(shape, order="F"))
        else:
            size = math.prod(shape[1:]) * dtype.itemsize
            rows = (
                np.frombuffer(file.read(size), dtype).reshape(shape[1:]) for _ in range(shape[0])
            )
        for row in rows:
            if dtype.kind in "US" and not row.ndim:
                yield str(row.item(), "utf-8") if dtype.kind == "S" else row.item()
            else:
                yield np.array(row, dtype.newbyteorder("="), order="C")


def _picture_or_itself(row: Any) -> Any:
    """Bytes in the shape of an image are pixels, which still need preprocessing."""
    if not isinstance(row, np.ndarray) or row.dtype != np.uint8 or row.ndim not in (2, 3):
        return row
    if row.ndim == 3 and row.shape[-1] not in (1, 3, 4):
        if row.shape[0] not in (1, 3, 4):
            return row
        row = row.transpose(1, 2, 0)
    return Picture(np.ascontiguousarray(row[..., 0] if row.shape[2:] == (1,) else row))
