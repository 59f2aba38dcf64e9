"""The interleaved race: short turns in random order, with everyone else stopped."""

import contextlib
import itertools
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from modelrace.errors import ChildFailed, ModelraceError, StoreError, Unsupported
from modelrace.jobs.contestant import Contestant
from modelrace.progress import progress
from modelrace.race import stopping
from modelrace.race.noise import WINDOW_S, LoadMeter
from modelrace.race.plan import Plan, heats
from modelrace.race.records import Entrant, RaceRecord, Turn
from modelrace.runner import nvidia
from modelrace.runner.children import Child
from modelrace.runner.host import available_memory_bytes
from modelrace.runner.linux import allowed_cpus, throttle_files


def run_race(
    entrants: Sequence[Entrant], control: str, plan: Plan, timeout_s: float, announce: bool = True
) -> RaceRecord:
    """Race one fresh process of each entrant against the others, several times over.

    The caller holds the host's timing lock.
    """
    needs = {entrant.id: entrant.memory_bytes for entrant in entrants}
    groups = heats(needs, control, available_memory_bytes())
    if len(groups) > 1:
        progress.info("memory is short, so the race runs in %d heats", len(groups))
    race = _Race(plan, timeout_s, entrants)
    race.record.heats = len(groups)
    race.record.adaptive, racing = plan.adaptive, [*needs]
    unranked = [entrant.id for entrant in entrants if not entrant.may_win]
    for process in range(plan.most_processes):
        if announce:
            progress.info("benchmark: %s", _describe(process, plan, racing, len(needs)))
        heats_left = [group for group in groups if {*group} & {*racing} - {control}] or groups
        for group in heats_left:
            race.run_heat([e for e in entrants if e.id in group and e.id in racing], process)
        if plan.adaptive:
            racing = [name for name in racing if name not in race.record.errors]
            wanted = stopping.going_on(
                race.record.kept, racing, control, process + 1, plan, unranked
            )
            if not (racing := [name for name in racing if name in wanted]):
                break
    return race.record


def _describe(process: int, plan: Plan, racing: list[str], everyone: int) -> str:
    total = f"{'at most ' * plan.adaptive}{plan.most_processes}"
    who = f", for {', '.join(racing)}" if len(racing) < everyone else ""
    return f"process {process + 1} of {total}{who}"


class _Race:
    def __init__(self, plan: Plan, timeout_s: float, entrants: Sequence[Entrant]) -> None:
        self.record = RaceRecord()
        self._plan = plan
        self._timeout_s = timeout_s
        self._patience_s = plan.patience_s(len(entrants))
        self._spare_cores = len(allowed_cpus()) - max(e.spec.threads for e in entrants)
        self._throttle_files = throttle_files()
        self._round_numbers = itertools.count()
        self._items = itertools.cycle(
            range(min(len(entrant.spec.snapshot.timed_lengths) for entrant in entrants))
        )
        self._live: dict[str, Child] = {}
        self._contestants: dict[str, Contestant] = {}
        self._stretches: dict[str, tuple[int, float]] = {}

    def run_heat(self, entrants: list[Entrant], process: int) -> None:
        self._look_at_gpus(entrants)
        with contextlib.ExitStack() as children:
            for entrant in random.sample(entrants, len(entrants)):
                if entrant.id not in self.record.errors:
                    with self._out_on_error(entrant.id):
                        self._start(entrant, children)
            self._run_rounds(process)
            for name, child in list(self._live.items()):
                with self._out_on_error(name):
                    child.resume()
                    self.record.peaks.setdefault(name, []).append(self._contestants[name].finish())
                    self._live.pop(name).close()
        self._look_at_gpus(entrants)

    def _look_at_gpus(self, entrants: list[Entrant]) -> None:
        """While none of them is alive, so that any load is someone else's."""
        gpus = {entrant.nvidia_uuid for entrant in entrants if entrant.nvidia_uuid}
        self.record.gpu_was_busy = self.record.gpu_was_busy or any(map(nvidia.stays_busy, gpus))

    def _start(self, entrant: Entrant, children: contextlib.ExitStack) -> None:
        gpu = entrant.nvidia_uuid
        before = nvidia.used_bytes(gpu) if gpu else None
        child = children.enter_context(Child(entrant.runtime, entrant.log, self._timeout_s))
        self._live[entrant.id] = child
        contestant = child.hold(Contestant, entrant.spec, entrant.tolerance)
        self._contestants[entrant.id] = contestant
        started = contestant.start(self._plan.warmup, entrant.pilot_ms)
        child.pause()
        self.record.starts.setdefault(entrant.id, []).append(started)
        if gpu and before is not None and (after := nvidia.used_bytes(gpu) or 0) > before:
            self.record.gpu_bytes.setdefault(entrant.id, []).append(after - before)

    def _run_rounds(self, process: int) -> None:
        """Rounds are judged a stretch at a time, since one may be too short to show any load."""
        kept: list[Turn] = []
        if self._plan.adaptive and process:
            self._stretches = stopping.stretches(self.record.kept, process, self._plan)
        while self._unfinished(process, kept):
            turns = self._run_stretch(process, kept)
            self.record.turns += turns
            kept += [turn for turn in turns if turn.kept]

    def _run_stretch(self, process: int, kept: list[Turn]) -> list[Turn]:
        meter = LoadMeter(self._throttle_files)
        turns: list[Turn] = []
        while meter.elapsed_s < WINDOW_S and self._unfinished(process, so_far := kept + turns):
            turns += self._run_round(process, len({turn.round for turn in so_far}))
        time.sleep(max(0.0, WINDOW_S - meter.elapsed_s))
        load = meter.stop(sum(turn.load.contestants_s for turn in turns))
        loads = (load, *(turn.load for turn in turns))
        disturbed = any(each.disturbs(self._spare_cores) for each in loads)
        repeat = disturbed and self._patience_s > 0
        if repeat:
            self._patience_s -= load.wall_s
        return [replace(turn, disturbed=disturbed, kept=not repeat) for turn in turns]

    def _unfinished(self, process: int, turns: list[Turn]) -> bool:
        rounds, timed_s = len({t.round for t in turns}), sum(t.timed_ms for t in turns) / 1e3
        racing = len(self._live)
        if racing and not self._plan.is_enough(process, rounds, timed_s, racing):
            return True
        return any(
            sum(len(turn.latencies_ms) for turn in turns if turn.contestant == name) < quota
            for name, (quota, _) in self._stretches.items()
            if name in self._live
        )

    def _run_round(self, process: int, index: int) -> list[Turn]:
        fixed = self._plan.calls_by_round(process)
        calls = fixed[index] if fixed else 1
        starts = [self.record.starts[name][-1] for name in self._live]
        slowest_ms, requests = max(s.warm_ms for s in starts), max(s.requests for s in starts)
        seconds = self._plan.turn_s(slowest_ms)
        count = max(calls, self._plan.items_in_a_turn(slowest_ms, requests))
        items = tuple(itertools.islice(self._items, count))
        number, turns = next(self._round_numbers), []
        for name, child in random.sample(list(self._live.items()), len(self._live)):
            with self._out_on_error(name):
                _, stretch = self._stretches.get(name, (0, 1.0))
                meter = LoadMeter(self._throttle_files)
                child.resume()
                timed = self._contestants[name].take_turn(calls, seconds * stretch, items)
                child.pause()
                load = meter.stop(timed.cpu_s)
                turn = Turn(name, process, number, timed.latencies_ms, load, items=items)
                firsts_ms, overlapped_ms = timed.first_token_ms, timed.overlapped_ms
                turns.append(replace(turn, first_token_ms=firsts_ms, overlapped_ms=overlapped_ms))
        return turns

    @contextlib.contextmanager
    def _out_on_error(self, name: str) -> Iterator[None]:
        """A contestant that fails leaves the race, and the others go on."""
        try:
            yield
        except StoreError:
            raise
        except ModelraceError as error:
            # It loaded and ran when it was verified, so a refusal now is a failure.
            refused = isinstance(error, Unsupported)
            self.record.errors[name] = ChildFailed(str(error)) if refused else error
            if child := self._live.pop(name, None):
                child.close()
