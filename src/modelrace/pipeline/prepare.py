"""Resolving a model once, into the snapshot that every later child loads."""

import dataclasses
import shutil
from pathlib import Path

from modelrace import units
from modelrace.digests import file_digest
from modelrace.environments.installed import git_commit
from modelrace.errors import BadInput, ChildFailed
from modelrace.jobs import models as jobs
from modelrace.pipeline import snapshot_cache
from modelrace.pipeline.records import Prepared, Run, runtime_for_building
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.runner.host import available_cores
from modelrace.spec.cases import Case
from modelrace.spec.proof import EDGE_MARKER
from modelrace.spec.scores import PERPLEXITY
from modelrace.spec.snapshot import WEIGHTS_FILE, Scored, Snapshot
from modelrace.store import artifacts, copies
from modelrace.store.artifacts import Artifact
from modelrace.store.files import require_room


def prepare_case(run: Run, case: Case, number: int) -> Prepared:
    """The model is built on every run: only that shows whether anything about it has changed."""
    progress.info("prepare: %s", case)
    log = run.log_file(f"{number}-prepare")
    with lock.working(), run.store.scratch() as draft:
        try:
            snapshot, artifact = _obtain_snapshot(run, case, draft, log)
        except ChildFailed as error:
            require_room(run.store.root, str(error))
            return Prepared(case, number, log, failure=f"prepare: {error}")
    _check_gate(run, snapshot)
    if scored := snapshot.scored:
        progress.info("read %s", _describe(scored))
    return Prepared(case, number, log, snapshot, artifact, git_commit=_commit(run, case))


def _obtain_snapshot(run: Run, case: Case, draft: Path, log: Path) -> tuple[Snapshot, Artifact]:
    try:
        with run.child(runtime_for_building(case), log) as child:
            writer = child.hold(jobs.start_writer, case, draft, available_cores())
            identity = writer.identity()
            if identity and (known := snapshot_cache.recall(run, identity, case)):
                progress.info("prepare: eager's answers are cached")
                return known
            snapshot = writer.write()
    except ChildFailed as error:
        identity, snapshot = None, draft_snapshot(run, case, draft, log, _spared(error, draft, ()))
    artifact = _stored(run, snapshot)
    snapshot = dataclasses.replace(snapshot, folder=artifact.folder)
    if identity:
        snapshot_cache.remember(run, identity, snapshot)
    return snapshot, artifact


def draft_snapshot(
    run: Run, case: Case, folder: Path, log: Path, fatal: tuple[str, ...] = ()
) -> Snapshot:
    """A model may crash or hang on an edge case. It is then built again, and spared that kind."""
    try:
        with run.child(runtime_for_building(case), log) as child:
            return child.call(jobs.write_snapshot, case, folder, available_cores(), fatal)
    except ChildFailed as error:
        return draft_snapshot(run, case, folder, log, _spared(error, folder, fatal))


def _spared(error: ChildFailed, folder: Path, fatal: tuple[str, ...]) -> tuple[str, ...]:
    """The kinds of edge case to leave out next time. Raises the error if none caused it."""
    if not (marker := folder / EDGE_MARKER).exists() or marker.read_text() in ("", *fatal):
        raise error
    fatal += (marker.read_text(),)
    progress.warning("prepare: leaving out edge cases with %s: %s", fatal[-1], error)
    shutil.rmtree(folder)
    folder.mkdir()
    return fatal


def _stored(run: Run, snapshot: Snapshot) -> Artifact:
    draft = snapshot.folder

    def move_draft(folder: Path) -> artifacts.Facts:
        for file in draft.iterdir():
            file.rename(folder / file.name)
        return {"weights": snapshot.weights, "revision": snapshot.revision}

    # The rest also hold what no export depends on, such as where the user's files are.
    files = {
        str(file.relative_to(draft)): file_digest(file)
        for file in draft.rglob("*")
        if file.is_file() and file.suffix != ".npz" and file.name != WEIGHTS_FILE
    }
    made_from = {"model": snapshot.fingerprint, **files}
    return artifacts.obtain(run.store, "snapshot", made_from, move_draft)


def _check_gate(run: Run, snapshot: Snapshot) -> None:
    """What --gate means depends on the model's kind, which only now is known."""
    gate, name = run.suite.gate, snapshot.case.name
    if gate > 1 and not snapshot.windows and len(run.suite.models) == 1:
        raise BadInput(
            f"A gate above 1 is for a language model's perplexity. For {name} it is the share of "
            "eager's score to keep, between 0% and 100%."
        )
    if 0 < gate < 0.5 and snapshot.windows:
        progress.warning(
            f"--gate {gate:g} allows {name} {run.suite.most_perplexity:g} times eager's "
            f"perplexity. To allow {gate:.0%} more than eager's, write {1 + gate:g}"
        )


def _describe(scored: Scored) -> str:
    classes = (
        f", in {scored.classes:,} class{'es' * (scored.classes > 1)}" if scored.classes else ""
    )
    labels = classes if scored.metric else ", without labels"
    unit = "window" if scored.metric == PERPLEXITY else "sample"
    return f"{units.plural(scored.samples, unit)} of {scored.name}{labels}: {scored.method}"


def _commit(run: Run, case: Case) -> str | None:
    if case.workdir and (copy := copies.holding(run.store, case.workdir)):
        return copies.origin_of(copy).git_commit
    return git_commit(case.target.file.parent if case.target.file else Path.cwd())
