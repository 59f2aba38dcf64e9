"""ONNX Runtime's profiler."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from modelrace.engines.profiling import PROFILED_CALLS, format_shapes, merged
from modelrace.spec.operators import Operator


def profile_session(
    session: Any, call: Callable[[], object], trace: Path, runs_in_a_call: int = 1
) -> list[Operator]:
    for _ in range(PROFILED_CALLS):
        call()
    events = json.loads(Path(session.end_profiling()).read_text())
    # It has recorded every call since the session was made.
    starts = [event["ts"] for event in events if event["name"] == "model_run"]
    start = starts[-PROFILED_CALLS * runs_in_a_call]
    events = [event for event in events if event["ts"] >= start]
    trace.write_text(json.dumps({"traceEvents": events}))
    operators = []
    for event in events:
        details, elapsed_ms = event.get("args", {}), event.get("dur", 0) / 1e3 / PROFILED_CALLS
        name = details.get("op_name", event["name"])
        if event["name"].endswith("_kernel_time"):
            shapes = format_shapes(s for each in details["input_type_shape"] for s in each.values())
            operators.append(Operator(name, shapes, 1 / PROFILED_CALLS, elapsed_ms))
        elif event["cat"] == "Kernel":
            operators.append(Operator(name, "", 1 / PROFILED_CALLS, None, elapsed_ms))
    return merged(operators)
