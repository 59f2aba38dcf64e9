"""Training a model, unless this very recipe has been trained before."""

import dataclasses
import json
import platform
from pathlib import Path

from modelrace import units
from modelrace.digests import key_of
from modelrace.jobs import models as jobs
from modelrace.pipeline.records import Run, runtime_for_building
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.runner.host import available_cores
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import TRAINED_PICKLE, WEIGHTS_FILE
from modelrace.store import artifacts
from modelrace.store.artifacts import Artifact
from modelrace.store.files import write_atomically
from modelrace.store.tables import Row, to_table, write_table


def train_case(run: Run, case: Case, log: Path) -> Artifact:
    """The artifact holds the weights, and its facts hold the epochs."""
    assert case.recipe is not None
    epochs = case.recipe.epochs
    progress.info("train: %s", case.name)
    with run.store.scratch() as scratch, run.child(runtime_for_building(case), log) as child:
        with lock.working():
            trainer = child.hold(jobs.start_trainer, case, scratch, available_cores())
            made_from = trainer.made_from()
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
                history = trainer.start(checkpoint)
            if history:
                progress.info("train: resuming after epoch %d of %d", len(history), epochs)
                _record(run, history[-1])  # a kill may have come between checkpoint and row
            while len(history) < epochs:
                # Released between epochs, so that other runs on this host can race.
                with lock.working():
                    history.append(trainer.run_epoch(identity))
                _record(run, history[-1])
                progress.info("train: %s", _describe_epoch(history[-1], epochs))
            with lock.working():
                trainer.save(folder, training_id)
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


def _describe_epoch(row: Row, epochs: int) -> str:
    text = f"epoch {row['epoch']} of {epochs}: loss {row['loss']:.3f}, accuracy "
    text += units.share(row["accuracy"])
    if row.get("eval_accuracy") is None:
        return text
    return f"{text}; eval accuracy {units.share(row['eval_accuracy'])}"


def write_weights(trained: Artifact, file: Path) -> list[Row]:
    """As safetensors or as a state dict, by the file's ending. Gives a row for each epoch."""
    name = WEIGHTS_FILE if file.name.endswith(".safetensors") else TRAINED_PICKLE
    write_atomically(file, (trained.folder / name).read_bytes())
    rows: list[Row] = to_table("training", trained.facts["epochs"]).to_pylist()
    return rows
