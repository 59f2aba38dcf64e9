"""Parquet tables, also in the Hugging Face layout with its images and class names."""

import contextlib
import functools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from modelrace.datasets.samples import Picture
from modelrace.datasets.tables import Table
from modelrace.errors import BadInput, one_line

_BATCH_ROWS = 16
_BUFFER_BYTES = 1 << 20


def open_table(path: Path) -> Table:
    with _opened(path) as file:
        schema = file.schema_arrow
    images = [field.name for field in schema if _is_image(field.type)]

    def decoded(cell: Any, column: str, where: str) -> Picture:
        content = cell if isinstance(cell, bytes) else cell.get("bytes")
        if content is None and not cell.get("path"):
            raise BadInput(f"{where} has no image in {column}.")
        return Picture(content if content is not None else path.parent / cell["path"])

    def rows(columns: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
        with _opened(path) as file:
            batches = file.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False)
            for number, row in enumerate((row for batch in batches for row in _rows(batch)), 1):
                where = f"{path.name}, row {number}"
                pictures = (name for name in images if row.get(name) is not None)
                yield where, row | {name: decoded(row[name], name, where) for name in pictures}

    names = functools.partial(_class_names, schema)
    return Table(path.name, schema.names, rows, images=images, class_names=names, typed=True)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        # Left alone, it reads a row group whole, and that is often the entire file.
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=_BUFFER_BYTES) as file:
            yield file
    except (OSError, pa.ArrowException) as error:
        raise BadInput(f"{path.name} is damaged, or not Parquet: {one_line(error)}") from error


def _rows(batch: pa.RecordBatch) -> list[dict[str, Any]]:
    # A page of images can be 100 MB, and Arrow would hold on to those that it has done with.
    pa.default_memory_pool().release_unused()
    rows: list[dict[str, Any]] = batch.to_pylist()
    return rows


def _is_image(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        return bool(kind.get_field_index("bytes") >= 0)
    return bool(pa.types.is_binary(kind) or pa.types.is_large_binary(kind))


def _class_names(schema: pa.Schema, label: str | None) -> list[str]:
    try:
        feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][label]
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        return [str(name) for name in feature["names"]]  # also of a list of labels
    except (AttributeError, LookupError, TypeError, ValueError):
        return []
