"""Parquet tables: a folder for each, and in it one file for each race."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from modelrace.errors import BadInput, DamageWarning, StoreError, one_line, unknown_name
from modelrace.store.bucket import Stamps
from modelrace.store.checksums import checksummed, verified
from modelrace.store.layout import Store
from modelrace.store.schema import TABLES

Row = dict[str, Any]

# Readers take a folder's columns from its first file, so one with no rows is kept first.
_SCHEMA_FILE = "0-schema.parquet"


def create_tables(store: Store) -> None:
    for name, schema in TABLES.items():
        path = store.root / name / _SCHEMA_FILE
        try:
            stored = pq.read_schema(pa.BufferReader(store.read(path) or b""))
            current = set(schema.names) <= set(stored.names)
        except (OSError, pa.ArrowException):
            current = False
        if not current:
            write_file(store, path, schema.empty_table())


def to_table(name: str, rows: Sequence[Row]) -> pa.Table:
    """Rows in a table's schema. A column that a row lacks is null."""
    schema = TABLES[name]
    if strays := {column for row in rows for column in row} - set(schema.names):
        raise KeyError(f"{name} has no columns {sorted(strays)}")
    return pa.Table.from_pylist(list(rows), schema)


def write_table(store: Store, name: str, race_id: str, table: pa.Table) -> None:
    """Writing a race again replaces its file, so a retry never doubles its rows."""
    write_file(store, store.root / name / f"{race_id}.parquet", table.cast(TABLES[name]))


def write_new_results(store: Store, race_id: str, table: pa.Table) -> bool:
    """False if the race has results already. They are left as they are."""
    file = store.root / "results" / f"{race_id}.parquet"
    if store.write_new(file, checksummed(table)):
        return True
    _listing(store, "results")  # which makes NFS forget that the file wasn't there
    return False


def stored_race(store: Store, race_id: str) -> list[Row]:
    """A race's results, or none if they aren't there or are damaged."""
    data = store.read(store.root / "results" / f"{race_id}.parquet")
    try:
        rows: list[Row] = _read(data or b"", TABLES["results"]).to_pylist()
    except (OSError, ValueError, pa.ArrowException):
        return []
    return rows


def read_table(store: Store, name: str, run_id: str | None = None) -> pa.Table:
    """A table's rows, oldest run first. A damaged file is named in a warning and passed over."""
    if name not in TABLES:
        raise unknown_name("table", name, TABLES)
    schema, files = TABLES[name], stamped_files(store, name, run_id)
    tables = (table for _, table in read_files(store, files, schema))
    return pa.concat_tables([schema.empty_table(), *tables])


def read_files(store: Store, files: Stamps, schema: pa.Schema) -> Iterator[tuple[Path, pa.Table]]:
    if bucket := store.bucket:
        bucket.refresh(files)
    for path in files:
        try:
            yield path, _read(path.read_bytes(), schema)
        except (OSError, ValueError, pa.ArrowException) as error:
            message = f"Skipped {store.uri(path)}, which is damaged ({one_line(error)})."
            warnings.warn(message, DamageWarning, stacklevel=2)


def run_rows(store: Store, run_id: str) -> list[Row]:
    rows: list[Row] = read_table(store, "results", run_id).to_pylist()
    if not rows:
        raise StoreError(f"No result of run {run_id} can be read.")
    return rows


def run_ids(store: Store) -> list[str]:
    """Oldest first."""
    return sorted(set(map(run_of, _listing(store, "results"))))


def find_run(store: Store, text: str | None) -> str:
    """The latest run, or the one whose id starts or ends with `text`."""
    runs = run_ids(store)
    if not runs:
        raise BadInput(f"The store {store.address} holds no run yet. Start one with modelrace run.")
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


def stamped_files(store: Store, name: str, run_id: str | None = None) -> Stamps:
    """A table's files, oldest run first."""
    folder, names = store.root / name, _listing(store, name)
    wanted = (file for file in names if run_id in (None, run_of(file)))
    return {folder / file: names[file] or _stamp(folder / file) for file in wanted}


def _listing(store: Store, name: str) -> dict[str, tuple[int, int] | None]:
    """By name, since making a path of each would take long in a large store."""
    if not store.exists:
        raise BadInput(f"There is no store at {store.address}. Check --store or MODELRACE_STORE.")
    folder, bucket = store.root / name, store.bucket
    found: dict[str, tuple[int, int] | None] = {}
    if bucket:
        found = {path.name: stamp for path, stamp in bucket.listing(folder).items()}
    elif folder.is_dir():
        found = dict.fromkeys(os.listdir(folder))  # noqa: PTH208
    names = (n for n in found if n.endswith(".parquet") and n[0] not in "._" and n != _SCHEMA_FILE)
    return {file: found[file] for file in sorted(names)}


def _stamp(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError:
        return 0, 0  # reading it will say why
    return status.st_size, status.st_mtime_ns


def run_of(file: str) -> str:
    return file.rpartition("-")[0]


def _read(data: bytes, schema: pa.Schema) -> pa.Table:
    table = verified(data).read(schema.names, use_threads=False).replace_schema_metadata()
    if "run_id" not in table.column_names:
        raise ValueError("it has no run_id column")
    if table.schema.equals(schema):
        return table
    columns = [
        table[field.name] if field.name in table.column_names else pa.nulls(len(table), field.type)
        for field in schema
    ]
    return pa.table(columns, names=schema.names).cast(schema)


def write_file(store: Store, path: Path, table: pa.Table) -> None:
    store.write(path, checksummed(table))


def races(rows: Sequence[Row]) -> list[list[Row]]:
    """Result rows, grouped by race."""
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(row["race_id"], []).append(row)
    return list(grouped.values())
