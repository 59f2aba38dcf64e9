"""Resolving a model once, into the snapshot that every later child loads."""

import dataclasses
from pathlib import Path

from modelrace.digests import file_digest
from modelrace.environments.installed import git_commit
from modelrace.errors import ChildFailed
from modelrace.jobs import models as jobs
from modelrace.pipeline.records import Prepared, Run, runtime_for_building
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.runner.host import available_cores
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import WEIGHTS_FILE
from modelrace.store import artifacts, copies
from modelrace.store.files import require_room


def prepare_case(run: Run, case: Case, number: int) -> Prepared:
    """The model is built on every run: only that shows whether anything about it has changed."""
    progress.info("prepare: %s", case)
    log = run.log_file(f"{number}-prepare")
    with lock.working(), run.store.scratch() as draft:
        try:
            with run.child(runtime_for_building(case), log) as child:
                snapshot = child.call(jobs.write_snapshot, case, draft, available_cores())
        except ChildFailed as error:
            require_room(run.store.root, str(error))
            return Prepared(case, number, log, failure=f"prepare: {error}")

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
        artifact = artifacts.obtain(run.store, "snapshot", made_from, move_draft)
    snapshot = dataclasses.replace(snapshot, folder=artifact.folder)
    return Prepared(case, number, log, snapshot, artifact, git_commit=_commit(run, case))


def _commit(run: Run, case: Case) -> str | None:
    if case.workdir and (copy := copies.holding(run.store, case.workdir)):
        return copies.origin_of(copy).git_commit
    return git_commit(case.target.file.parent if case.target.file else Path.cwd())
