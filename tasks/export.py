"""script, export-pte and convert-ov: each engine's portable artifact, built once."""

import dataclasses
import inspect
from pathlib import Path
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from modelrace import models
from modelrace.digests import file_digest, key_of
from modelrace.engines import registry
from modelrace.engines.base import Exported
from modelrace.errors import ModelraceError
from modelrace.models.snapshot import WEIGHTS_FILE, Snapshot
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.runner.children import Runtime
from modelrace.runner.environment import Environment
from modelrace.store import artifacts
from modelrace.store.files import require_room
from modelrace.tasks.records import Entry, Prepared, Run


def export(run: Run, prepared: Prepared, engine: str) -> Entry:
    """Run the engine's export task, under the name that the engine gives it."""
    name = registry.get(engine).export_task
    if name is None:
        return _enter(run, prepared, engine)
    named = _export.with_options(name=name, task_run_name=f"{name} {{prepared.case}}")
    return named(run, prepared, engine)


def export_key(engine: str, fingerprint: str, environment: Environment) -> dict[str, Any]:
    declared = registry.get(engine)
    ours = [Path(inspect.getfile(type(declared))), *Path(models.__file__).parent.glob("*.py")]
    return {
        "engine": engine,
        "options": dict(declared.options),
        "model": fingerprint,
        "environment": environment.id,
        "exporter": key_of(sorted(map(file_digest, ours))),
    }


@task(cache_policy=NO_CACHE, persist_result=False)
def _export(run: Run, prepared: Prepared, engine: str) -> Entry:
    entry, snapshot = _enter(run, prepared, engine), prepared.snapshot
    if not entry.ok or snapshot is None:
        return entry
    step = registry.get(engine).export_task

    def build(folder: Path) -> artifacts.Facts:
        progress.info("%s: exporting %s", step, prepared.case)
        with run.child(Runtime(snapshot.imports), entry.log) as child:
            exported = child.call("modelrace.engines.jobs:export", engine, snapshot, folder)
        return dataclasses.asdict(exported)

    try:
        with lock.working():
            made_from = export_key(engine, snapshot.fingerprint, run.environment)
            artifact = artifacts.obtain(run.store, engine, made_from, build)
    except ModelraceError as error:
        # A runtime may delete what it couldn't finish writing, and leave the disk looking fine.
        require_room(run.store.root, needed_bytes=(snapshot.folder / WEIGHTS_FILE).stat().st_size)
        return entry.stopped_by(error)
    if artifact.cached:
        progress.info("%s: %s is cached", step, prepared.case)
    return dataclasses.replace(entry, artifact=artifact, exported=Exported(**artifact.facts))


def _enter(run: Run, prepared: Prepared, engine: str) -> Entry:
    log = run.store.log_file(run.id, f"{prepared.number}-{engine}")
    entry, declared = Entry(engine, engine, prepared, log), registry.get(engine)
    snapshot = prepared.snapshot
    if snapshot is None:
        return dataclasses.replace(
            entry, log=prepared.log, status="failed", reason=f"prepare: {prepared.failure}"
        )
    if run.environment.version_of(declared.package) is None:
        return entry.stopped("skipped", f"the package {declared.package} is not installed")
    if reason := _unprovable(snapshot, engine):
        return entry.stopped("unsupported", reason)
    if declared.export_task:
        return entry
    weights = Exported([WEIGHTS_FILE], snapshot.weight_dtype)
    return dataclasses.replace(entry, artifact=prepared.artifact, exported=weights)


def _unprovable(snapshot: Snapshot, engine: str) -> str | None:
    if not snapshot.behaviour.repeatable:
        return (
            "the model is random or stateful in eval mode: it gave two answers to one input, "
            "so there is no right answer to check"
        )
    if engine == registry.CONTROL:
        return None
    if snapshot.fallback_at:
        return (
            f"the model branches by catching an operator's error ({snapshot.fallback_at}), "
            "and an export would freeze that branch"
        )
    if not snapshot.behaviour.varies:
        return (
            "eager's output is empty, NaN or the same on every generated input, "
            "so matching it would prove nothing"
        )
    return None
