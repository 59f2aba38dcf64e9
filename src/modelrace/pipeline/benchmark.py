"""Racing the contestants that were proved right."""

import platform
from dataclasses import dataclass

from modelrace.pipeline.records import Entry, Run
from modelrace.race import statistics
from modelrace.race.plan import Plan
from modelrace.race.records import RaceRecord
from modelrace.race.turns import run_race
from modelrace.runner import lock
from modelrace.runner.host import cpu_model


@dataclass(frozen=True)
class Raced:
    """One race on one host. The first entry is the control."""

    entries: list[Entry]
    threads: int | None
    record: RaceRecord
    host: str | None
    cpu_model: str | None
    """None for a race that its host never ran."""

    def speedup(self, contestant: str, over: str | None = None) -> statistics.Ratio | None:
        """Over the control, unless another is named."""
        control = self.entries[0].name
        level = statistics.LEVEL_WITH_STOPPING if self.record.adaptive else 0.95
        return statistics.speedup(self.record.kept, contestant, over or control, control, level)


def race_entries(run: Run, entries: list[Entry], threads: int) -> Raced:
    proved = [(e, e.verified) for e in entries if (e.ok or e.near_miss) and e.verified]
    entrants = [entry.entrant(run, threads) for entry, _ in proved]
    suite, record = run.suite, RaceRecord()
    if entrants:
        slowest_s = max(verified.call_ms for _, verified in proved) / 1e3
        start_up_s = sum(verified.start_up_s for _, verified in proved) / len(proved)
        settings = (suite.budget, suite.runs, suite.warmup, slowest_s)
        plan = Plan(*settings, start_up_s=start_up_s, adaptive=suite.may_stop_early)
        with lock.timing():
            record = run_race(entrants, entries[0].name, plan, suite.timeout)
    entries = [
        e.stopped_by(record.errors[e.name]) if e.ok and e.name in record.errors else e
        for e in entries
    ]
    return Raced(entries, threads, record, platform.node(), cpu_model())
