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
from modelrace.runner.environment import Environment
from modelrace.store import artifacts
from modelrace.store.files import require_room
from modelrace.tasks.records import Entry, Prepared, Run


def export_all(run: Run, prepared: Prepared) -> list[Entry]:
    """Every contestant of a case, the control first and the user's own exports last."""
    entries = [export(run, prepared, engine) for engine in run.suite.contestants()]
    files = prepared.case.artifacts
    for file in files:
        engine = registry.taking(file)
        namesakes = [other for other in files if other.name == file.name]
        number = f"#{namesakes.index(file) + 1}" if namesakes[1:] else ""
        entry = _enter(run, prepared, engine, f"{engine}:{file.name}{number}")
        named = _export.with_options(name="adopt", task_run_name="adopt {entry.name}")
        entries.append(named(run, dataclasses.replace(entry, supplied=file), "adopt"))
    return entries


def export(run: Run, prepared: Prepared, engine: str) -> Entry:
    """Run the engine's export task, under the name that the engine gives it."""
    entry, step = _enter(run, prepared, engine, engine), registry.get(engine).export_task
    if step is None:
        return entry
    named = _export.with_options(name=step, task_run_name=f"{step} {{entry.prepared.case}}")
    return named(run, entry, step)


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
def _export(run: Run, entry: Entry, step: str) -> Entry:
    engine, prepared, snapshot = entry.engine, entry.prepared, entry.prepared.snapshot
    if not entry.ok or snapshot is None:
        return entry
    what = entry.supplied.name if entry.supplied else prepared.case

    def build(folder: Path) -> artifacts.Facts:
        progress.info("%s: %s %s", step, "copying" if entry.supplied else "exporting", what)
        job, extra = ("adopt", [entry.supplied]) if entry.supplied else ("export", [])
        slow = () if entry.supplied else registry.get(engine).export_imports
        runtime = dataclasses.replace(prepared.runtime, imports=(*snapshot.imports, *slow))
        with run.child(runtime, entry.log) as child:
            exported = child.call(f"modelrace.engines.jobs:{job}", engine, snapshot, folder, *extra)
        return dataclasses.asdict(exported)

    try:
        with lock.working():
            made_from = export_key(engine, snapshot.fingerprint, run.environment)
            if entry.supplied:
                files = registry.get(engine).check_supplied(entry.supplied)
                made_from["supplied"] = [file_digest(file) for file in files]
            artifact = artifacts.obtain(run.store, engine, made_from, build)
    except ModelraceError as error:
        # A runtime may delete what it couldn't finish writing, and leave the disk looking fine.
        require_room(run.store.root, needed_bytes=(snapshot.folder / WEIGHTS_FILE).stat().st_size)
        return entry.stopped_by(error)
    if artifact.cached:
        progress.info("%s: %s is cached", step, what)
    return dataclasses.replace(entry, artifact=artifact, exported=Exported(**artifact.facts))


def _enter(run: Run, prepared: Prepared, engine: str, name: str) -> Entry:
    log = run.store.log_file(run.id, f"{prepared.number}-{name}")
    entry, declared = Entry(name, engine, prepared, log), registry.get(engine)
    snapshot = prepared.snapshot
    if snapshot is None:
        return dataclasses.replace(
            entry, log=prepared.log, status="failed", reason=prepared.failure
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
    if snapshot.behaviour.unsteady:
        return (
            f"the model is {snapshot.behaviour.unsteady} in eval mode: it gave two answers to "
            "one input, so there is no right answer to check"
        )
    if engine == registry.CONTROL:
        return None
    if snapshot.fallback_at:
        return (
            f"the model branches by catching an operator's error ({snapshot.fallback_at}), "
            "and an export would freeze that branch"
        )
    return snapshot.behaviour.no_proof
