"""Parquet tables: a folder for each, and in it one file for each race."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from modelrace.errors import BadInput, DamageWarning, one_line, unknown_name
from modelrace.store.files import write_atomically
from modelrace.store.layout import Store
from modelrace.store.schema import TABLES

Row = dict[str, Any]

# Readers take a folder's columns from its first file, so one with no rows is kept first.
_SCHEMA_FILE = "0-schema.parquet"


def create_tables(store: Store) -> None:
    for name, schema in TABLES.items():
        path = store.root / name / _SCHEMA_FILE
        try:
            current = set(schema.names) <= set(pq.read_schema(path).names)
        except (OSError, pa.ArrowException):
            current = False
        if not current:
            _write(path, schema.empty_table())


def to_table(name: str, rows: Sequence[Row]) -> pa.Table:
    """Rows in a table's schema. A column that a row lacks is null."""
    schema = TABLES[name]
    if strays := {column for row in rows for column in row} - set(schema.names):
        raise KeyError(f"{name} has no columns {sorted(strays)}")
    return pa.Table.from_pylist(list(rows), schema)


def write_table(store: Store, name: str, race_id: str, table: pa.Table) -> None:
    """Writing a race again replaces its file, so a retry never doubles its rows."""
    _write(store.root / name / f"{race_id}.parquet", table.cast(TABLES[name]))


def read_table(store: Store, name: str, run_id: str | None = None) -> pa.Table:
    """A table's rows, oldest run first. A damaged file is named in a warning and passed over."""
    if name not in TABLES:
        raise unknown_name("table", name, TABLES)
    schema = TABLES[name]
    tables = [schema.empty_table()]
    for path in _files(store, name):
        if run_id in (None, _run_of(path)):
            try:
                table = pq.ParquetFile(path, page_checksum_verification=True).read()
                tables.append(_in_schema(table, schema))
            except (OSError, ValueError, pa.ArrowException) as error:
                message = f"Skipped {path}, which is damaged ({one_line(error)})."
                warnings.warn(message, DamageWarning, stacklevel=2)
    return pa.concat_tables(tables)


def run_ids(store: Store) -> list[str]:
    """Oldest first."""
    return sorted({_run_of(path) for path in _files(store, "results")})


def find_run(store: Store, text: str | None) -> str:
    """The latest run, or the one whose id starts or ends with `text`."""
    runs = run_ids(store)
    if not runs:
        raise BadInput(f"The store {store.root} holds no run yet. Start one with modelrace run.")
    if text is None:
        return runs[-1]
    matches = [run for run in runs if run.startswith(text) or run.endswith(text)]
    if not matches:
        raise unknown_name("run", text, runs)
    if len(matches) > 1:
        raise BadInput(
            f"'{text}' fits {len(matches)} runs, such as {matches[-1]}. Give more of it."
        )
    return matches[0]


def _files(store: Store, name: str) -> list[Path]:
    if not store.exists:
        raise BadInput(f"There is no store at {store.root}. Check --store or MODELRACE_STORE.")
    paths = (store.root / name).glob("[!._]*.parquet")
    return sorted(path for path in paths if path.name != _SCHEMA_FILE)


def _run_of(path: Path) -> str:
    return path.stem.rpartition("-")[0]


def _in_schema(table: pa.Table, schema: pa.Schema) -> pa.Table:
    if "run_id" not in table.column_names:
        raise ValueError("it has no run_id column")
    columns = [
        table[field.name] if field.name in table.column_names else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, names=schema.names).cast(schema)


def _write(path: Path, table: pa.Table) -> None:
    buffer = pa.BufferOutputStream()
    pq.write_table(table, buffer, compression="zstd", write_page_checksum=True)
    write_atomically(path, buffer.getvalue().to_pybytes())
