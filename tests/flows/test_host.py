import dataclasses

import modelrace
from modelrace.flows.host import host
from modelrace.orchestration.steps import step
from modelrace.pipeline import orders
from modelrace.pipeline.entries import create_entries
from modelrace.pipeline.prepare import prepare_case
from modelrace.pipeline.records import Run
from modelrace.spec.settings import Setting
from modelrace.store.layout import Store
from modelrace.suite.load import load_suite
from modelrace.tasks.host import aggregate


def test_a_retry_writes_no_duplicate_rows_wherever_the_store_is_mounted(server, store, monkeypatch):
    suite = load_suite("builtin:tcn", {"engines": "eager", "runs": 4, "warmup": 1})
    run = Run.begin(suite, Store.at(store))
    entries = create_entries(run, prepare_case(run, suite.cases()[0], 1))
    races = tuple(orders.Race(number, entries, 1) for number in (1, 2))
    orders.write_order(
        run.store, order := orders.Order(run.id, run.started_at, "pi5", suite, races)
    )
    mounted = store.rename(store.with_name("mounted"))
    monkeypatch.setenv("MODELRACE_STORE", str(mounted))
    calls = []

    def fail_once_it_is_written(*arguments):
        calls.append(rows := aggregate.fn(*arguments))
        if len(calls) == 1:
            raise ConnectionError
        return rows

    retried = step(retries=1)(fail_once_it_is_written)
    monkeypatch.setattr("modelrace.flows.host.aggregate", retried)
    host(str(store), order.name)
    assert len(calls) == 3
    first = modelrace.results(mounted)
    assert [*zip(first.pool, first.status, strict=True)] == [("pi5", "ok")] * 2
    assert first.artifact_uri.str.startswith(f"{store}/").all()
    assert len(modelrace.results(mounted, table="samples").query("kept")) == 8
    host(str(store), order.name)
    assert modelrace.results(mounted).equals(first)


def test_a_host_takes_a_model_that_nobody_can_race_and_an_engine_that_it_lacks(
    server, s3, tmp_path, monkeypatch
):
    monkeypatch.setenv("MODELRACE_CACHE_DIR", str(tmp_path / "coordinator"))
    suite = load_suite("builtin:tcn", {"engines": "eager", "runs": 4, "batch_size": "1,2"})
    run = Run.begin(suite, Store.at(s3()))
    (hopeless,), (eager,) = (create_entries(run, prepare_case(run, c, 1)) for c in suite.cases())
    foreign = dataclasses.replace(eager, name="ipu", setting=Setting("ipu", "ipu"))
    races = [[hopeless.stopped("unsupported", "it is random")], [eager, foreign]]
    races = tuple(orders.Race(number, entries, 1) for number, entries in enumerate(races, 1))
    suite = suite.model_copy(update={"engines": ["ipu"], "device": ["cpu", "ipu"]})
    orders.write_order(
        run.store, order := orders.Order(run.id, run.started_at, "pi5", suite, races)
    )
    monkeypatch.setenv("MODELRACE_CACHE_DIR", str(tmp_path / "host"))
    host(run.store.address, order.name)
    assert list(modelrace.results(run.store.address).status) == ["unsupported", "ok", "skipped"]
