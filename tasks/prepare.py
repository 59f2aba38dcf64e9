"""prepare: resolve a model once, into the snapshot that every later child loads."""

import dataclasses
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from modelrace.digests import file_digest
from modelrace.errors import ChildFailed
from modelrace.models.snapshot import WEIGHTS_FILE, Snapshot
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.runner.environment import git_commit
from modelrace.runner.host import available_cores
from modelrace.store import artifacts, copies
from modelrace.store.files import require_room
from modelrace.suite.cases import Case
from modelrace.tasks.records import Prepared, Run, building


@task(task_run_name="prepare {case}", cache_policy=NO_CACHE, persist_result=False)
def prepare(run: Run, case: Case, number: int) -> Prepared:
    """The model is built on every run: only that shows whether anything about it has changed."""
    progress.info("prepare: %s", case)
    log = run.log_file(f"{number}-prepare")
    with lock.working(), run.store.scratch() as draft:
        try:
            with run.child(building(case), log) as child:
                job = "modelrace.models.prepare:write_snapshot"
                snapshot: Snapshot = child.call(job, case, draft, available_cores())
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
