"""profile: a pass of its own after the race, since a profiler slows what it watches."""

import dataclasses

from prefect import task
from prefect.cache_policies import NO_CACHE

from modelrace.errors import ModelraceError
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.tasks.records import Entry, Run


@task(task_run_name="profile {entry.name}", cache_policy=NO_CACHE, persist_result=False)
def profile(run: Run, entry: Entry, threads: int) -> Entry:
    """A profiler that fails costs the contestant its profile, and nothing else."""
    if not entry.ok:
        return entry
    progress.info("profile: %s", entry.name)
    source = dataclasses.replace(entry.source(threads), profiling=True)
    with run.store.scratch() as scratch:
        try:
            with lock.timing(), run.child(entry.runtime, entry.log) as child:
                child.hold("modelrace.race.contestant:Contestant", source, run.tolerance(entry))
                operators = child.call(".profile", scratch / "trace.json")
        except ModelraceError as error:
            progress.warning("profile: %s failed: %s", entry.name, error)
            return entry
        if operators is None:
            progress.info("profile: %s has no profiler", entry.name)
            return entry
        trace = run.store.root / "traces" / run.id / f"{run.pool}-{entry.log.stem}-{threads}.json"
        run.store.write(trace, (scratch / "trace.json").read_bytes())
    return dataclasses.replace(entry, operators=tuple(operators), trace=trace)
