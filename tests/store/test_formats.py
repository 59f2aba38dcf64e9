"""Stores that earlier code wrote, kept as they were, and one from the future."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import modelrace
from modelrace.pipeline.contestant_records import read_record
from modelrace.store.layout import Store
from modelrace.store.schema import TABLES
from modelrace.store.tables import create_tables
from support import ROOT

KEPT = sorted(Path(__file__).with_name("kept").iterdir())
KEPT.append(ROOT / "tests/compatibility/bc7f98c/store")
each_kept = pytest.mark.parametrize("kept", KEPT, ids=lambda path: path.name)


def contents(store):
    return {file: file.read_bytes() for file in store.rglob("*") if file.is_file()}


@each_kept
def test_every_value_of_a_kept_store_opens(kept, store):
    shutil.copytree(kept, store)
    create_tables(Store.at(store))  # as the next run would
    for name in TABLES:
        files = sorted(kept.glob(f"{name}/2*.parquet"))
        written = [row for file in files for row in pq.read_table(file).to_pylist()]
        for frame in (modelrace.results(store, table=name), pd.read_parquet(store / name)):
            read = frame.astype(object).where(frame.notna(), None).to_dict("records")
            assert [
                old | {k: new[k] for k in old} for old, new in zip(written, read, strict=True)
            ] == written
    assert len(modelrace.results(store)) >= 4
    for file in kept.glob("races/*.json"):
        for name in json.loads(file.read_text()):
            assert read_record(Store.at(store), file.stem, name).setting.name == name


@each_kept
def test_every_command_reads_a_kept_store(cli, kept, store):
    shutil.copytree(kept, store)
    for command in (
        ["history"],
        ["history", "builtin:tcn"],
        ["accept"],
        ["compare"],
        ["prune"],
        *(["report", "--to", store / f"report.{form}"] for form in ("html", "md", "csv", "json")),
    ):
        code, out, err = cli(*command, "--store", store)
        assert code == 0 and out, err


@pytest.mark.parametrize(
    "command", ["run builtin:tcn", "report", "history", "compare", "accept", "prune", "ship --to x"]
)
def test_a_newer_store_is_refused_and_left_untouched(cli, store, command):
    shutil.copytree(KEPT[0], store)
    (store / "store.json").write_text('{"format_version": 2}')
    before = contents(store)
    code, out, err = cli(*command.split(), "--store", store)
    assert (code, out) == (1, "") and "format 2" in err and "Upgrade modelrace" in err
    assert contents(store) == before


def test_paths_into_the_store_follow_it_wherever_format_1_has_them(store):
    shutil.copytree(KEPT[-1], store)
    file = min(store.glob("races/*.json"))
    code = '"code": ["tuple", [["path", "<the store>/artifacts/files/0a/tree/lib"]]]'
    file.write_text(file.read_text().replace('"code": ["tuple", []]', code))
    record = read_record(Store.at(store), file.stem, "eager")
    assert record.snapshot.case.code == (store / "artifacts/files/0a/tree/lib",)
