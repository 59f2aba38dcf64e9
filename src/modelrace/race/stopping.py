"""The sequential rule: who still has something to learn from more processes."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Sequence

from modelrace.race.plan import MIN_PROCESSES, Plan
from modelrace.race.records import Turn
from modelrace.race.statistics import (
    LEVEL_WITH_STOPPING,
    SAMPLES_FOR_P90,
    SAMPLES_FOR_P99,
    speedup,
)

_LEVEL_TO_STOP = 0.99
_NEGLIGIBLE = 1.03
# A pair that looks this close, and is unlikely to be 5% apart, would stay a tie to the end.
_LOOKS_ALIKE, _WORTH_FINDING, _LEVEL_TO_GIVE_UP = 1.02, 1.05, 0.9
_WIDEST = 1.25
_PROCESSES_FOR_ALSO_RANS = 6
# The first process may have been slower than the later ones would be.
_LEEWAY = 1.15


def going_on(
    turns: Sequence[Turn],
    racing: Sequence[str],
    control: str,
    processes: int,
    plan: Plan,
    unranked: Collection[str] = (),
) -> set[str]:
    """Those of `racing` who need another process, after so many. The `unranked` never lead."""
    if processes < MIN_PROCESSES or processes % 2:  # each look costs the intervals some width
        return set(racing)
    names = sorted({turn.contestant for turn in turns})
    gains = {name: speedup(turns, name, control, control, LEVEL_WITH_STOPPING) for name in names}
    if not (known := {name: gain for name, gain in gains.items() if gain}):
        return set()  # the control is out, so there will be no verdict
    leader = max(known, key=lambda name: (name not in unranked, known[name].value))
    widest = dict.fromkeys(known, _WIDEST if processes < plan.processes else math.inf)
    widest[leader] = _WIDEST
    wanted = {name for name, gain in known.items() if gain.high > widest[name] * gain.value}
    for pair in itertools.combinations(known, 2):
        matters = leader in pair or processes < min(plan.processes, _PROCESSES_FOR_ALSO_RANS)
        if matters and {*pair} <= {*racing} and not _is_settled(turns, *pair, control):
            wanted.update(pair)
    wanted.intersection_update(racing)
    return wanted | {control} if wanted else wanted


def _samples_owed(turns: Sequence[Turn], plan: Plan) -> dict[str, int]:
    """What each needs for the percentiles that the whole budget would have filled."""
    first = [turn for turn in turns if turn.process == 0]
    timed_s, counts = sum(turn.timed_ms for turn in first) / 1e3, _samples(first)
    if not counts:
        return {}
    scale = _LEEWAY * max(plan.processes, plan.budget_s * len(counts) / timed_s)
    return {
        name: max(n for n in (0, SAMPLES_FOR_P90, SAMPLES_FOR_P99) if n <= scale * count)
        for name, count in counts.items()
    }


def stretches(turns: Sequence[Turn], process: int, plan: Plan) -> dict[str, tuple[int, float]]:
    """For each that would fall short of what it is owed by the first look: the samples that this
    process must give, and how many times as long its turns must be for that."""
    first, samples = _samples([turn for turn in turns if turn.process == 0]), _samples(turns)
    left = max(1, MIN_PROCESSES - process)
    quotas = {
        n: math.ceil((owed - samples[n]) / left) for n, owed in _samples_owed(turns, plan).items()
    }
    return {name: (n, max(1.0, n / first[name])) for name, n in quotas.items() if n > 0}


def _is_settled(turns: Sequence[Turn], one: str, other: str, via: str) -> bool:
    """One is surely faster, or the two are too close for more processes to part them."""
    sure = speedup(turns, one, other, via, _LEVEL_TO_STOP)
    likely = speedup(turns, one, other, via, _LEVEL_TO_GIVE_UP)
    assert sure and likely
    if not sure.includes_one or _within(_NEGLIGIBLE, sure.low, sure.high):
        return True
    return _within(_LOOKS_ALIKE, likely.value) and _within(_WORTH_FINDING, likely.low, likely.high)


def _within(factor: float, *ratios: float) -> bool:
    return all(1 / factor < ratio < factor for ratio in ratios)


def _samples(turns: Sequence[Turn]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for turn in turns:
        counts[turn.contestant] += len(turn.latencies_ms)
    return counts
