"""This CPU's peak, as the best of some large matrix products."""

import functools

import torch

from modelrace.runner.timing import time_calls

_SIZE = 1024
_FLOATS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def peak_tops(precision: str, threads: int) -> float:
    torch.set_num_threads(threads)
    matrix = torch.ones(_SIZE, _SIZE, dtype=_FLOATS.get(precision, torch.int8))
    multiply = torch.mm if precision in _FLOATS else torch._int_mm
    return 2 * _SIZE**3 / min(time_calls(functools.partial(multiply, matrix, matrix), 3, 1.0)) / 1e9
