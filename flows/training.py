"""Training on its own, with no race."""

from pathlib import Path

from prefect import flow

from modelrace.errors import ChildFailed
from modelrace.flows.logs import run_log
from modelrace.models.snapshot import TRAINED_PICKLE, WEIGHTS_FILE
from modelrace.runner.children import launchers
from modelrace.store.files import write_atomically
from modelrace.store.layout import Store
from modelrace.store.tables import Row, to_table
from modelrace.suite.paths import is_elsewhere
from modelrace.suite.spec import Suite
from modelrace.tasks.fetch import fetch
from modelrace.tasks.install import equipped
from modelrace.tasks.records import Run
from modelrace.tasks.train import train


@flow(name="training", persist_result=False)
def training(suite: Suite, out: str, store: str) -> list[Row]:
    """Train the suite's first model, and write its weights to `out`."""
    run = Run.begin(suite, Store.at(store))
    with run_log(run), launchers.held():
        suite = fetch(run, suite) if is_elsewhere(suite.settled_models()[0]) else suite
        log = run.log_file("1-train")
        try:
            trained = train(run, equipped(run, suite.cases()[0]), log)
        except ChildFailed as error:
            raise ChildFailed(f"Training failed: {error}. Its log is {log}") from error
    name = WEIGHTS_FILE if out.endswith(".safetensors") else TRAINED_PICKLE
    write_atomically(Path(out), (trained.folder / name).read_bytes())
    rows: list[Row] = to_table("training", trained.facts["epochs"]).to_pylist()
    return rows
