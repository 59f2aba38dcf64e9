"""How a race is divided into processes, rounds and heats."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from modelrace.runner.burst import REQUESTS_IN_A_LANE
from modelrace.spec.snapshot import LARGE_BYTES

MIN_PROCESSES = 4
_PROCESSES = 8
_SHORTEST_TURN_S = 0.006
_LONGEST_TURN_S = 0.05
_CALLS_IN_A_TURN = 8
_MIN_ROUNDS = 2
_ROUNDS_FOR_FIXED_RUNS = 8
_MIN_PATIENCE_S = 10.0
_USABLE_MEMORY = 0.8


@dataclass(frozen=True)
class Plan:
    budget_s: float
    """Seconds of timing for each contestant."""
    runs: int | None = None
    warmup: int | None = None
    slowest_call_s: float = 0.0
    fixed_processes: int | None = None
    """For a race that needs no interval."""
    start_up_s: float = 0.0
    """What a fresh process costs before its first turn: the mean over the contestants' pilots."""
    adaptive: bool = False
    """Whether the budget is only a guide: race/stopping.py then says who goes on."""

    @property
    def processes(self) -> int:
        """Fresh processes for each contestant. Starting them should take no longer than timing."""
        if self.fixed_processes:
            return self.fixed_processes
        each_s = max(0.4, _MIN_ROUNDS * self.slowest_call_s, self.start_up_s)
        affordable = self.runs // 4 if self.runs else int(self.budget_s / each_s)
        return max(MIN_PROCESSES, min(_PROCESSES, affordable))

    @property
    def most_processes(self) -> int:
        """A close contest for the lead gets half as many again."""
        return self.processes + self.processes // 2 if self.adaptive else self.processes

    @property
    def process_s(self) -> float:
        """Seconds of timing for each process."""
        return self.budget_s / (_PROCESSES if self.adaptive else self.processes)

    def turn_s(self, slowest_ms: float) -> float:
        """As short as gives a few calls. A shared host changes speed many times a second, and
        pairing cancels only what lasts for a whole round."""
        if self.runs:
            return 0.0
        return min(_LONGEST_TURN_S, max(_SHORTEST_TURN_S, _CALLS_IN_A_TURN * slowest_ms / 1e3))

    def items_in_a_turn(self, slowest_ms: float, requests: int) -> int:
        """Where inputs vary, all run the same number. `requests` is the most in flight at once."""
        busy = REQUESTS_IN_A_LANE * requests if requests > 1 else 1
        return max(busy, math.ceil(self.turn_s(slowest_ms) * 1e3 / slowest_ms))

    def calls_by_round(self, process: int) -> list[int] | None:
        """With --runs, the calls in each of this process's turns."""
        if not self.runs:
            return None
        calls = _split(self.runs, self.processes)[process]
        return _split(calls, min(calls, _ROUNDS_FOR_FIXED_RUNS))

    def is_enough(self, process: int, rounds: int, timed_s: float, contestants: int) -> bool:
        """Whether one set of processes has raced enough."""
        if calls := self.calls_by_round(process):
            return rounds >= len(calls)
        return rounds >= _MIN_ROUNDS and timed_s >= self.process_s * contestants

    def patience_s(self, contestants: int) -> float:
        """How long a race may spend repeating disturbed rounds before it is called noisy."""
        if self.fixed_processes:
            return min(_MIN_PATIENCE_S, self.budget_s * contestants)
        return max(_MIN_PATIENCE_S, 0 if self.runs else 2 * self.budget_s * contestants)


def heats(needs: Mapping[str, int], control: str, memory_bytes: int) -> list[list[str]]:
    """Groups that fit in memory together. The control is in each, with at least one rival."""
    shared = [control] if control in needs else []
    own = sum(needs[name] for name in shared)
    room = memory_bytes * _USABLE_MEMORY - own
    room = min(room, own) if own > LARGE_BYTES else room  # however much is free
    groups: list[list[str]] = []
    for name in sorted((name for name in needs if name != control), key=lambda n: -needs[n]):
        fitting = (g for g in groups if sum(needs[member] for member in (*g, name)) <= room)
        if group := next(fitting, None):
            group.append(name)
        else:
            groups.append([name])
    return [[*shared, *group] for group in groups or [[]]]


def _split(total: int, parts: int) -> list[int]:
    return [math.ceil((total - index) / parts) for index in range(parts)]
