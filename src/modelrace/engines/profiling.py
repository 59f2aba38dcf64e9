"""Merging and writing operator profiles."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from modelrace.spec.operators import Operator

PROFILED_CALLS = 3


def merged(operators: Iterable[Operator]) -> list[Operator]:
    """One entry for each operator and set of shapes."""
    groups: defaultdict[tuple[str, str], list[Operator]] = defaultdict(list)
    for each in operators:
        groups[each.operator, each.input_shapes].append(each)
    return [
        Operator(
            *key,
            calls=sum(each.calls for each in group),
            cpu_ms=_total([each.cpu_ms for each in group]),
            device_ms=_total([each.device_ms for each in group]),
        )
        for key, group in groups.items()
    ]


def format_shapes(shapes: Iterable[object]) -> str:
    """As in 1x64x56x56, 64x64x3x3. Arguments that aren't tensors are left out."""
    parts = []
    for shape in shapes:
        if isinstance(shape, list | tuple) and shape:
            nested = isinstance(shape[0], list | tuple)
            parts.append(f"[{format_shapes(shape)}]" if nested else "x".join(map(str, shape)))
    return ", ".join(parts)


def write_trace(operators: Sequence[Operator], path: Path) -> None:
    """A Chrome trace for a runtime that gives durations and no clock: laid end to end."""
    events, start_us = [], 0.0
    for each in operators:
        duration_us = (each.device_ms or each.cpu_ms or 0) * 1e3
        timing = {"ph": "X", "pid": 0, "tid": 0, "ts": start_us, "dur": duration_us}
        events.append({"name": each.operator, **timing, "args": {"shapes": each.input_shapes}})
        start_us += duration_us
    path.write_text(json.dumps({"traceEvents": events}))


def _total(times: list[float | None]) -> float | None:
    measured = [time for time in times if time is not None]
    return sum(measured) if measured else None
