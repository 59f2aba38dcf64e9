"""train: fit a classifier, unless this very recipe has been trained before."""

import dataclasses
import json
import platform
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from modelrace.digests import key_of
from modelrace.models.snapshot import WEIGHTS_FILE
from modelrace.progress import progress
from modelrace.report.training import describe_epoch
from modelrace.runner import lock
from modelrace.runner.host import available_cores
from modelrace.store import artifacts
from modelrace.store.artifacts import Artifact
from modelrace.store.tables import Row, to_table, write_table
from modelrace.suite.cases import Case
from modelrace.tasks.records import Run, building


@task(task_run_name="train {case.name}", cache_policy=NO_CACHE, persist_result=False)
def train(run: Run, case: Case, log: Path) -> Artifact:
    """The artifact holds the weights, and its facts hold the epochs."""
    assert case.recipe is not None
    epochs = case.recipe.epochs
    progress.info("train: %s", case.name)
    with run.store.scratch() as scratch, run.child(building(case), log) as child:
        with lock.working():
            child.hold("modelrace.training.trainer:Trainer", case, scratch, available_cores())
            made_from = child.call(".made_from")
        training_id = key_of(made_from)
        checkpoint = run.store.root / "checkpoints" / f"{training_id}.pt"
        identity = {
            "run_id": run.id,
            "training_id": training_id,
            "model": case.name,
            "host": platform.node(),
            "recipe": json.dumps(made_from["recipe"], sort_keys=True),
        }

        def build(folder: Path) -> artifacts.Facts:
            with lock.working():
                history: list[Row] = child.call(".start", checkpoint)
            if history:
                progress.info("train: resuming after epoch %d of %d", len(history), epochs)
                _record(run, history[-1])  # a kill may have come between checkpoint and row
            while len(history) < epochs:
                # Released between epochs, so that other runs on this host can race.
                with lock.working():
                    history.append(child.call(".run_epoch", identity))
                _record(run, history[-1])
                progress.info("train: %s", describe_epoch(history[-1], epochs))
            with lock.working():
                child.call(".save", folder, training_id)
            return {"epochs": history}

        artifact = artifacts.obtain(run.store, "trained", made_from, build)
    checkpoint.unlink(missing_ok=True)
    if artifact.cached:
        progress.info("train: %s is already trained", case.name)
    return artifact


def with_weights(case: Case, trained: Artifact) -> Case:
    weights = trained.folder / WEIGHTS_FILE
    return dataclasses.replace(case, weights=weights, weights_key=None, recipe=None)


def _record(run: Run, epoch: Row) -> None:
    name = f"{epoch['run_id']}-{epoch['training_id']}_{epoch['epoch']:04d}"
    write_table(run.store, "training", name, to_table("training", [epoch]))
