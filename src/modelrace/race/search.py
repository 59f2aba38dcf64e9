"""The search for an engine's best settings: which to try, and which to drop. Pure functions."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from modelrace.race.records import Turn
from modelrace.spec.settings import Knob

Candidate = tuple[tuple[str, Knob], ...]

STAGES = ((1, 0.3, 1.2), (2, 0.8, 1.07), (3, 1.5, 1.0))
"""For each: processes, seconds a candidate, and how many times the best time stays in."""
_WORTH_CHANGING = 1.02


def candidates(knobs: Mapping[str, Sequence[Knob]]) -> list[Candidate]:
    """Every combination, each as its departures from the defaults. The first has none."""
    return [
        tuple((k, v) for k, v in zip(knobs, values, strict=True) if v != knobs[k][0])
        for values in itertools.product(*knobs.values())
    ]


def relative_times(turns: Sequence[Turn], default: str) -> dict[str, float]:
    """Each candidate's time over the default's, paired by round."""
    own = {turn.round: turn.cost_ms for turn in turns if turn.contestant == default}
    logs: dict[str, list[float]] = {}
    for turn in (turn for turn in turns if turn.round in own):
        logs.setdefault(turn.contestant, []).append(math.log(turn.cost_ms / own[turn.round]))
    return {name: math.exp(np.median(values)) for name, values in logs.items()}


def survivors(times: Mapping[str, float], default: str, slack: float) -> list[str]:
    """Those that could still win, fastest first: at most half. The default is not among them."""
    limit = min(min(times.values(), default=1) * slack, slack / _WORTH_CHANGING)
    close = [name for name in sorted(times, key=times.__getitem__) if times[name] <= limit]
    return [name for name in close if name != default][: math.ceil(len(times) / 2)]
