"""Training on its own, with no race."""

from pathlib import Path

from prefect import flow

from modelrace.errors import ChildFailed
from modelrace.orchestration.run_logs import run_log
from modelrace.orchestration.steps import graph, made_from
from modelrace.pipeline.records import Run
from modelrace.pipeline.train import write_weights
from modelrace.runner.launchers import launchers
from modelrace.store.layout import Store
from modelrace.store.tables import Row
from modelrace.suite.paths import is_elsewhere
from modelrace.suite.spec import Suite
from modelrace.tasks.models import fetch, install_if_needed, train


@flow(name="training", persist_result=False)
def training(suite: Suite, out: str, store: str) -> list[Row]:
    """Train the suite's first model, and write its weights to `out`."""
    run = Run.begin(suite, Store.at(store))
    with run_log(run), launchers.held(), graph():
        suite = fetch(run, suite) if is_elsewhere(suite.settled_models()[0]) else suite
        log = run.log_file("1-train")
        try:
            trained = train(run, install_if_needed(run, made_from(suite.cases()[0], suite)), log)
        except ChildFailed as error:
            raise ChildFailed(f"Training failed: {error}. Its log is {log}") from error
    return write_weights(trained, Path(out))
