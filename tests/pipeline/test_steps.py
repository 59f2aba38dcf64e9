"""The steps of a race, one after another, with no Prefect server."""

import contextlib
import dataclasses
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import httpx
import pydantic
import pytest

from modelrace.environments.installed import Environment
from modelrace.errors import ModelraceError, StoreError
from modelrace.orchestration import dispatch
from modelrace.pipeline import orders
from modelrace.pipeline.aggregate import store_race, store_unraced
from modelrace.pipeline.benchmark import Raced, race_entries
from modelrace.pipeline.compile_cache import compile_entry, needs_compiling
from modelrace.pipeline.contestant_records import (
    FORMAT_VERSION,
    ContestantRecord,
    read_contestant,
    read_record,
)
from modelrace.pipeline.entries import create_entries
from modelrace.pipeline.evaluate import score_entries
from modelrace.pipeline.export import export_entry, export_task, is_portable
from modelrace.pipeline.orders import Order
from modelrace.pipeline.prepare import prepare_case
from modelrace.pipeline.records import Run
from modelrace.pipeline.resolve_host import resolve_host, within_cores
from modelrace.pipeline.verify import verify_entry
from modelrace.race.records import RaceRecord
from modelrace.spec.trust import Trust
from modelrace.store.layout import Store
from modelrace.store.tables import stored_race
from modelrace.suite.load import load_suite
from support import OWN, write_points

SCHEMA = Path(__file__).with_name(f"contestant-record-{FORMAT_VERSION}.json")


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("steps")
    options = {
        "data": write_points(folder / "points"),
        "engines": "openvino",
        "runs": 4,
        "warmup": 1,
    }
    suite = load_suite(f"{OWN}:Corners", options)
    run = Run.begin(suite, Store.at(folder / "store"))
    case = dataclasses.replace(suite.cases()[0], trust=Trust(True, True))
    entered = resolve_host(run, create_entries(run, prepare_case(run, case, 1)))
    exported = [export_entry(run, e) if export_task(e) else e for e in entered]
    compiled = [compile_entry(run, e, 1) if needs_compiling(e) else e for e in exported]
    verified = [verify_entry(run, entry, 1) for entry in compiled]
    raced = race_entries(run, score_entries(run, verified, 1), 1)
    rows = {row["contestant"]: row for row in store_race(run, raced, 1)}
    return SimpleNamespace(**locals())


def test_only_an_engine_with_an_artifact_is_exported_and_compiled(steps):
    assert [export_task(entry) for entry in steps.entered] == [None, "convert-ov"]
    assert [needs_compiling(entry) for entry in steps.exported] == [False, True]
    assert steps.compiled[1].exported.files == ["model.xml", "model.bin"]
    assert export_entry(steps.run, steps.entered[1]).artifact.cached


def test_a_stored_row_has_what_each_step_found(steps):
    entry, row = steps.raced.entries[1], steps.rows["openvino"]
    assert (row["status"], row["accuracy"], row["samples"]) == ("ok", 1, 4)
    assert (row["parity_inputs"], row["compile_ms"]) == (entry.verified.inputs, entry.compile_ms)
    assert row["artifact_digest"] == entry.artifact.digest


def test_too_many_threads_skip_every_contestant(steps):
    assert {entry.status for entry in within_cores(steps.entered, 10_000)} == {"skipped"}


def test_a_contestant_is_read_back_whole_and_without_trust(steps):
    raced, read = steps.raced.entries[1], read_contestant(steps.run.store, steps.rows["openvino"])
    untrusted = raced.prepared.with_case(trust=Trust())
    assert read.load_spec(1) == dataclasses.replace(raced, prepared=untrusted).load_spec(1)
    assert (read.prepared.case, read.verified) == (untrusted.case, raced.verified)


def test_a_record_names_no_python_class_and_a_newer_one_is_refused(steps, store):
    shutil.copytree(steps.run.store.root, store)
    (file,) = store.glob("races/*.json")
    assert "modelrace." not in file.read_text()
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))
    with pytest.raises(StoreError, match=r"format 99.*Upgrade modelrace"):
        read_record(Store.at(store), file.stem, "eager")


def shape_of(schema):
    """Without titles and descriptions, which are no part of the format."""
    if isinstance(schema, list):
        return [*map(shape_of, schema)]
    if not isinstance(schema, dict):
        return schema
    return {k: shape_of(v) for k, v in schema.items() if k not in ("title", "description")}


def test_the_records_format_is_the_one_written_down():
    """After adding a field with a default, update the file. Anything else is a new format."""
    schema = pydantic.TypeAdapter(ContestantRecord).json_schema()
    assert shape_of(schema) == json.loads(SCHEMA.read_text())


def test_an_order_arrives_whole_and_grants_no_trust(steps):
    run, entries = steps.run, steps.raced.entries
    order = Order(
        run.id, run.started_at, "pi5", run.suite, (orders.Race(1, entries, 1),), steps.case
    )
    orders.write_order(run.store, order)
    taken = orders.read_order(run.store, order.name)
    untrusted = [
        dataclasses.replace(e, prepared=e.prepared.with_case(trust=Trust())) for e in entries
    ]
    assert (taken.races[0].entries, taken.suite) == (untrusted, run.suite)
    assert taken.training.trust == Trust() != order.training.trust
    assert set(order.artifacts(run.store)) == {entry.artifact.folder for entry in entries}


def test_an_order_from_other_source_code_is_refused(steps, monkeypatch):
    run = steps.run
    orders.write_order(run.store, order := Order(run.id, run.started_at, "other", run.suite))
    monkeypatch.setattr(orders, "source_digest", lambda _: "another commit")
    with pytest.raises(ModelraceError, match=r"the host has modelrace .*source another"):
        orders.read_order(run.store, order.name)


@pytest.mark.parametrize("in_s3", [False, True])
def test_failed_rows_never_replace_results_that_the_coordinator_missed(steps, request, in_s3):
    run = steps.run
    if in_s3:
        run = dataclasses.replace(run, store=Store.at(request.getfixturevalue("s3")()))
        run.store.create()
        run.store.save_environment(run.environment.id, "3.11.0", {})
    failed = [entry.stopped("failed", "no sign of life") for entry in steps.entered]
    unraced = Raced(failed, 1, RaceRecord(), None, None)
    assert {row["status"] for row in store_unraced(run, unraced, 8)} == {"failed"}
    assert len(stored_race(run.store, run.race_id(8))) == 2
    raced = store_race(run, steps.raced, 9)
    assert store_unraced(run, unraced, 9) == raced == stored_race(run.store, run.race_id(9))


def test_an_engine_that_the_coordinator_lacks_is_left_to_a_fleets_hosts(steps):
    packages = {k: v for k, v in steps.run.environment.packages.items() if k != "openvino"}
    run = dataclasses.replace(steps.run, environment=Environment("3.11.0", packages))
    assert create_entries(run, steps.entered[0].prepared)[1].status == "skipped"
    run = dataclasses.replace(run, suite=run.suite.model_copy(update={"fleet": True}))
    entry = create_entries(run, steps.entered[0].prepared)[1]
    assert (entry.status, is_portable(run, entry.setting)) == ("ok", False)
    assert resolve_host(run, [steps.entered[0], entry])[1].status == "skipped"
    assert export_entry(steps.run, resolve_host(steps.run, [steps.entered[0], entry])[1]).ok


@pytest.mark.parametrize(("code", "status"), [(429, "skipped"), (403, "failed")])
def test_a_rate_limit_is_waited_out(steps, monkeypatch, code, status):
    request = httpx.Request("GET", "http://127.0.0.1")
    errors = [httpx.HTTPStatusError("no", request=request, response=httpx.Response(code))]

    def absence(*_):
        if errors:
            raise errors.pop()
        return "the pool has no worker"

    monkeypatch.setattr(dispatch, "_api", contextlib.nullcontext)
    monkeypatch.setattr(dispatch, "_absence", absence)
    monkeypatch.setattr(dispatch, "_POLL_S", 0)
    run = steps.run
    assert dispatch.send_order(run, Order(run.id, run.started_at, "a", run.suite)).status == status
