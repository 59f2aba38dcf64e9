"""A race between two identical contestants, whose true ratio is known to be 1."""

import dataclasses

from prefect import flow

from modelrace.flows.host import race_on_host
from modelrace.orchestration.run_logs import run_log
from modelrace.orchestration.steps import graph
from modelrace.pipeline.entries import create_entry
from modelrace.pipeline.records import Run
from modelrace.runner.host import available_cores
from modelrace.runner.launchers import launchers
from modelrace.spec.settings import CONTROL
from modelrace.store.layout import Store
from modelrace.store.tables import Row
from modelrace.suite.spec import Suite
from modelrace.tasks.exports import export_all
from modelrace.tasks.models import prepare


@flow(name="noise", persist_result=False)
def noise(suite: Suite, store: str) -> list[Row]:
    """Race the suite's first model and engine against a copy of itself."""
    run = Run.begin(suite, Store.at(store))
    with run_log(run), launchers.held(), graph():
        engine = suite.engines[0].partition("+")[0] if suite.engines else CONTROL
        setting = next(each for each in suite.contestants() if each.engine == engine)
        entry = create_entry(run, prepare(run, suite.cases()[0], 1), setting)
        (first,) = export_all(run, [entry], only_portable=True)
        # With a launcher of its own, as a different engine has. A shared one would give both the
        # same memory layout, and flatter the result.
        twin = dataclasses.replace(first, name=f"{engine}-twin", launcher_copy=1)
        threads = suite.threads[0] if suite.threads else available_cores()
        return race_on_host(run, [first, twin], threads, 1)
