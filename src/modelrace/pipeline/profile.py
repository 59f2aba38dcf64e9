"""Profiling a contestant after the race, since a profiler slows what it watches."""

import dataclasses

from modelrace.errors import ModelraceError
from modelrace.jobs.contestant import Contestant
from modelrace.pipeline.records import Entry, Run
from modelrace.progress import progress
from modelrace.runner import lock


def profile_entry(run: Run, entry: Entry, threads: int) -> Entry:
    """A profiler that fails costs the contestant its profile, and nothing else."""
    progress.info("profile: %s", entry.name)
    spec = dataclasses.replace(entry.load_spec(threads), profiling=True)
    with run.store.scratch() as scratch:
        try:
            with lock.timing(), run.child(entry.runtime, entry.log) as child:
                contestant = child.hold(Contestant, spec, run.tolerance(entry))
                operators = contestant.profile(scratch / "trace.json")
        except ModelraceError as error:
            progress.warning("profile: %s failed: %s", entry.name, error)
            return entry
        if operators is None:
            progress.info("profile: %s has no profiler", entry.name)
            return entry
        trace = run.store.root / "traces" / run.id / f"{run.pool}-{entry.log.stem}-{threads}.json"
        run.store.write(trace, (scratch / "trace.json").read_bytes())
    return dataclasses.replace(entry, operators=tuple(operators), trace=trace)
