"""What OpenVINO says of its own work: time by operator, and device memory."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from modelrace.engines.profiling import PROFILED_CALLS, format_shapes, merged, write_trace
from modelrace.spec.operators import Operator


def profile(
    request: Any, on_cpu: bool, requests_in_a_call: int, call: Callable[[], object], trace: Path
) -> list[Operator]:
    """Its counters are each node's mean over the requests so far, in whole microseconds."""
    for _ in range(PROFILED_CALLS):
        call()
    shapes = {}
    with contextlib.suppress(RuntimeError):  # an NPU doesn't show its graph
        for node in request.get_compiled_model().get_runtime_model().get_ops():
            inputs = (port.get_partial_shape() for port in node.inputs())
            shapes[node.get_friendly_name()] = format_shapes([*map(str, shape)] for shape in inputs)
    to_ms = 1e3 * requests_in_a_call
    operators = [
        Operator(
            info.node_type,
            shapes.get(info.node_name, ""),
            calls=requests_in_a_call,
            cpu_ms=info.cpu_time.total_seconds() * to_ms,
            device_ms=None if on_cpu else info.real_time.total_seconds() * to_ms,
        )
        for info in request.profiling_info
        if info.status == info.Status.EXECUTED
    ]
    write_trace(operators, trace)
    return merged(operators)


def device_bytes(core: Any, device: str) -> int | None:
    """What is allocated now. OpenVINO keeps no peak, and holds its buffers between calls."""
    with contextlib.suppress(RuntimeError):
        if device.startswith("GPU"):
            return int(sum(core.get_property(device, "GPU_MEMORY_STATISTICS").values()))
        if device.startswith("NPU"):
            return int(core.get_property(device, "NPU_DEVICE_ALLOC_MEM_SIZE"))
    return None


def integer_precision(compiled: Any) -> str | None:
    """int8, if a convolution or matrix product of the compiled graph really runs in it."""
    layers = (node.get_rt_info() for node in compiled.get_runtime_model().get_ops())
    products = ("Convolution", "FullyConnected", "MatMul", "Gemm")
    in_int8 = any(
        layer["layerType"].astype(str) in products
        and layer["runtimePrecision"].astype(str).lower() in ("i8", "u8")
        for layer in layers
    )
    return "int8" if in_int8 else None
