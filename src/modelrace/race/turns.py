"""The interleaved race: short turns in random order, with everyone else stopped."""

import contextlib
import dataclasses
import itertools
import random
from collections.abc import Iterator, Sequence

from modelrace.errors import ModelraceError, StoreError
from modelrace.progress import progress
from modelrace.race.noise import LoadMeter
from modelrace.race.plan import Plan, heats
from modelrace.race.records import Entrant, RaceRecord, Turn
from modelrace.runner.children import Child
from modelrace.runner.host import available_memory_bytes
from modelrace.runner.linux import allowed_cpus

Round = list[Turn]


def run_race(
    entrants: Sequence[Entrant], control: str, plan: Plan, tolerance: float, timeout_s: float
) -> RaceRecord:
    """Race one fresh process of each entrant against the others, `plan.processes` times over.

    The caller holds the host's timing lock.
    """
    needs = {entrant.id: entrant.memory_bytes for entrant in entrants}
    groups = heats(needs, control, available_memory_bytes())
    if len(groups) > 1:
        progress.info("memory is short, so the race runs in %d heats", len(groups))
    race = _Race(plan, tolerance, timeout_s, entrants)
    race.record.heats = len(groups)
    for process in range(plan.processes):
        progress.info("benchmark: process %d of %d", process + 1, plan.processes)
        for group in groups:
            race.run_heat([entrant for entrant in entrants if entrant.id in group], process)
    return race.record


class _Race:
    def __init__(
        self, plan: Plan, tolerance: float, timeout_s: float, entrants: Sequence[Entrant]
    ) -> None:
        self.record = RaceRecord()
        self._plan = plan
        self._tolerance = tolerance
        self._timeout_s = timeout_s
        self._patience_s = plan.patience_s(len(entrants))
        self._spare_cores = len(allowed_cpus()) - max(e.source.threads for e in entrants)
        self._round_numbers = itertools.count()
        self._live: dict[str, Child] = {}

    def run_heat(self, entrants: list[Entrant], process: int) -> None:
        with contextlib.ExitStack() as children:
            for entrant in random.sample(entrants, len(entrants)):
                if entrant.id not in self.record.errors:
                    with self._out_on_error(entrant.id):
                        self._start(entrant, children)
            self._run_rounds(process)
            for name, child in list(self._live.items()):
                with self._out_on_error(name):
                    child.resume()
                    self.record.peak_rss_bytes.setdefault(name, []).append(child.call(".finish"))
                    self._live.pop(name).close()

    def _start(self, entrant: Entrant, children: contextlib.ExitStack) -> None:
        child = children.enter_context(Child(entrant.runtime, entrant.log, self._timeout_s))
        self._live[entrant.id] = child
        child.hold("modelrace.race.contestant:Contestant", entrant.source, self._tolerance)
        started = child.call(".start", self._plan.warmup)
        child.pause()
        self.record.starts.setdefault(entrant.id, []).append(started)

    def _run_rounds(self, process: int) -> None:
        calls = self._plan.calls_by_round(process)
        kept, timed_s = 0, 0.0
        while self._live and not self._plan.is_enough(process, kept, timed_s, len(self._live)):
            turns = self._run_round(process, calls[kept] if calls else 1)
            if self._patience_s > 0 and any(turn.disturbed for turn in turns):
                self._patience_s -= sum(turn.load.wall_s for turn in turns)
                turns = [dataclasses.replace(turn, kept=False) for turn in turns]
            else:
                kept += 1
                timed_s += sum(sum(turn.latencies_ms) for turn in turns) / 1e3
            self.record.turns += turns

    def _run_round(self, process: int, calls: int) -> Round:
        number, turns = next(self._round_numbers), []
        for name, child in random.sample(list(self._live.items()), len(self._live)):
            with self._out_on_error(name):
                meter = LoadMeter()
                child.resume()
                latencies_ms, cpu_s = child.call(".take_turn", calls, self._plan.turn_s)
                child.pause()
                load = meter.stop(cpu_s)
                disturbed = load.excess_cores(self._spare_cores) > 0
                turns.append(Turn(name, process, number, tuple(latencies_ms), load, disturbed))
        return turns

    @contextlib.contextmanager
    def _out_on_error(self, name: str) -> Iterator[None]:
        """A contestant that fails leaves the race, and the others go on."""
        try:
            yield
        except StoreError:
            raise
        except ModelraceError as error:
            self.record.errors[name] = error
            if child := self._live.pop(name, None):
                child.close()
