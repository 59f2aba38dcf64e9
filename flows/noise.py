"""A race between two identical contestants, whose true ratio is known to be 1."""

import dataclasses

from prefect import flow

from modelrace.engines.settings import CONTROL
from modelrace.flows.host import race_on_host
from modelrace.flows.logs import run_log
from modelrace.runner.children import launchers
from modelrace.runner.host import available_cores
from modelrace.store.layout import Store
from modelrace.store.tables import Row
from modelrace.suite.spec import Suite
from modelrace.tasks.entries import enter
from modelrace.tasks.export import export_portable
from modelrace.tasks.prepare import prepare
from modelrace.tasks.records import Run


@flow(name="noise", persist_result=False)
def noise(suite: Suite, store: str) -> list[Row]:
    """Race the suite's first model and engine against a copy of itself."""
    run = Run.begin(suite, Store.at(store))
    with run_log(run), launchers.held():
        engine = suite.engines[0].partition("+")[0] if suite.engines else CONTROL
        setting = next(each for each in suite.contestants() if each.engine == engine)
        first = export_portable(run, enter(run, prepare(run, suite.cases()[0], 1), setting))
        # With a launcher of its own, as a different engine has. A shared one would give both the
        # same memory layout, and flatter the result.
        twin = dataclasses.replace(first, name=f"{engine}-twin", launcher_copy=1)
        threads = suite.threads[0] if suite.threads else available_cores()
        return race_on_host(run, [first, twin], threads, 1)
