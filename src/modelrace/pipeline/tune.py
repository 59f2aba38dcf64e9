"""Short races between one engine's settings, with the clear losers dropped after each."""

import dataclasses

from modelrace.engines import registry
from modelrace.pipeline.records import Entry, Run
from modelrace.progress import progress
from modelrace.race import search
from modelrace.race.plan import Plan
from modelrace.race.records import TuningTrial
from modelrace.race.turns import run_race
from modelrace.runner import lock
from modelrace.spec.settings import halvings


def is_tunable(entry: Entry) -> bool:
    return entry.ok and not (entry.supplied or entry.setting.beside)


def tune_entry(run: Run, entry: Entry, threads: int) -> list[Entry]:
    """The entry, and after it a new one if other settings seem faster.

    The best of many noisy times flatters its owner, so none of these times is ever a result. The
    new entry is proved and raced like any other.
    """
    assert entry.verified and entry.prepared.snapshot
    knobs = registry.get(entry.setting).knobs(entry.prepared.snapshot, threads)
    if knobs is None:
        return [entry]
    if entry.setting.device_type == "cpu" and not (run.suite.threads or entry.setting.concurrent):
        knobs = {**knobs, "threads": halvings(threads)}
    field = {str(tuned): _candidate(entry, tuned) for tuned in search.candidates(knobs)}
    default, *rivals = field
    tried: list[TuningTrial] = []
    for stage, (processes, seconds, slack) in enumerate(search.STAGES, 1):
        if not rivals:
            break
        progress.info("tune: %s, %d settings", entry.name, len(rivals) + 1)
        # The default stays in, as what every time is paired with.
        names = [default, *rivals]
        entrants = [dataclasses.replace(field[n].entrant(run, threads), id=n) for n in names]
        budget_s = min(seconds, run.suite.budget)
        plan = Plan(budget_s, run.suite.runs, run.suite.warmup, fixed_processes=processes)
        with lock.timing():
            record = run_race(entrants, default, plan, run.suite.timeout, announce=False)
        times = search.relative_times(record.kept, default)
        rivals = search.survivors(times, default, slack)
        tried += [
            TuningTrial(field[name].setting.tuned, stage, times.get(name), name in rivals)
            for name in names
        ]
    entry = dataclasses.replace(entry, tried=tuple(tried))
    if not rivals:
        return [entry]
    best = field[rivals[0]]
    log = run.log_file(f"{entry.prepared.number}-{best.name}")
    return [entry, dataclasses.replace(best, log=log, verified=None, score=None, gated=None)]


def _candidate(entry: Entry, tuned: search.Candidate) -> Entry:
    setting = dataclasses.replace(entry.setting, tuned=tuned)
    return dataclasses.replace(
        entry, name=setting.name, setting=setting, compiled=None, compile_ms=None
    )
