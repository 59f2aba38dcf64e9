"""The torch profiler, for the engines that run on torch."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch.profiler import ProfilerActivity

from modelrace.engines.profiling import PROFILED_CALLS, format_shapes, merged
from modelrace.spec.operators import Operator


def profile(kind: str, call: Callable[[], object], trace: Path) -> list[Operator]:
    on_device = {"cuda": [ProfilerActivity.CUDA], "xpu": [ProfilerActivity.XPU]}.get(kind, [])
    with torch.profiler.profile(
        activities=[ProfilerActivity.CPU, *on_device],
        schedule=torch.profiler.schedule(wait=1, warmup=1, active=PROFILED_CALLS, repeat=1),
        record_shapes=True,
    ) as profiler:
        for _ in range(2 + PROFILED_CALLS):
            call()
            profiler.step()
    profiler.export_chrome_trace(str(trace))
    per_call_ms = 1e-3 / PROFILED_CALLS
    return merged(
        Operator(
            # A step's own time is whatever ran between the operators.
            "(outside operators)" if event.key.startswith("ProfilerStep") else event.key,
            format_shapes(event.input_shapes or ()),
            event.count / PROFILED_CALLS,
            event.self_cpu_time_total * per_call_ms,
            event.self_device_time_total * per_call_ms if on_device else None,
        )
        for event in profiler.key_averages(group_by_input_shape=True)
        # A kernel's time is already counted for the operator that launched it.
        if event.device_type == torch._C._autograd.DeviceType.CPU
    )
