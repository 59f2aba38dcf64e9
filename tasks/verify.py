"""verify: reload an artifact from the store, and prove that it gives eager's answers."""

import dataclasses

from prefect import task
from prefect.cache_policies import NO_CACHE

from modelrace.errors import ModelraceError
from modelrace.progress import progress
from modelrace.race.records import Verified
from modelrace.runner import lock
from modelrace.tasks.records import Entry, Run


@task(task_run_name="verify {entry.name}", cache_policy=NO_CACHE, persist_result=False)
def verify(run: Run, entry: Entry, threads: int) -> Entry:
    if not entry.ok or entry.exported is None:
        return entry
    frozen_at = entry.exported.frozen_at
    progress.info("verify: %s", entry.name)
    try:
        with lock.working(), run.child(entry.runtime, entry.log) as child:
            contestant = "modelrace.race.contestant:Contestant"
            child.hold(contestant, entry.source(threads), run.suite.tolerance)
            verified: Verified = child.call(".verify")
    except ModelraceError as error:
        return entry.stopped_by(error)
    entry = dataclasses.replace(entry, verified=verified)
    frozen = f"tracing froze a branch or number that depends on the input's values ({frozen_at})"
    if problem := verified.parity.problem:
        return entry.stopped("mismatch", f"{frozen}: {problem}" if frozen_at else problem)
    if frozen_at:
        return entry.stopped("unsupported", f"{frozen}, so other inputs could get wrong answers")
    return entry
