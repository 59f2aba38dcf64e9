"""Weights too small for fp32's full precision, which some CPUs multiply very slowly."""

from collections.abc import Callable

import torch
from torch import nn

from modelrace.models.adapter import as_tensors
from modelrace.models.weights import distinct_state
from modelrace.runner.timing import time_calls
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Call

_ROUNDS = 3
_ROUND_S = 0.05


def count_subnormals(model: nn.Module) -> int:
    return sum(int(_is_subnormal(tensor).count_nonzero()) for tensor in _weights(model))


def subnormal_slowdown(
    build: Callable[[], nn.Module], call: Call, inputs: Arrays, threads: int
) -> float:
    """Eager's time over that of a copy in which they are zero."""
    torch.set_num_threads(threads)
    own, flushed = build(), build()
    for tensor in _weights(flushed):
        tensor[_is_subnormal(tensor)] = 0
    calls = [call.bind(model, as_tensors(inputs)) for model in (own, flushed)]
    with torch.no_grad():
        rounds = [[min(time_calls(each, 2, _ROUND_S)) for each in calls] for _ in range(_ROUNDS)]
    own_ms, flushed_ms = map(min, zip(*rounds, strict=True))
    return float(own_ms / flushed_ms)


def _weights(model: nn.Module) -> list[torch.Tensor]:
    return [tensor for tensor in distinct_state(model).values() if tensor.dtype == torch.float32]


def _is_subnormal(tensor: torch.Tensor) -> torch.Tensor:
    return (tensor != 0) & (tensor.abs() < torch.finfo(torch.float32).tiny)
