"""gpu_check.py's model, and a plain loop that times it with CUDA events and nothing of modelrace.

Usage: event_loop.py DEVICE PRECISION SHAPE THREADS. On a CPU it reads the clock instead.
"""

import itertools
import json
import statistics
import sys
import time
from collections.abc import Callable

import torch
from torch import nn


def build() -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in itertools.pairwise((3, 64, 128, 256, 256)):
        layers += [nn.Conv2d(before, after, 3, 2, 1), nn.BatchNorm2d(after), nn.ReLU()]
        nn.init.kaiming_normal_(layers[-3].weight)
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, 100))


def once_ms(call: Callable[[], object], device: str) -> float:
    if device == "cpu":
        started = time.perf_counter()
        call()
        return (time.perf_counter() - started) * 1e3
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    call()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


@torch.inference_mode()
def main(device: str, precision: str, shape: str, threads: str) -> None:
    torch.set_num_threads(int(threads))
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    dtype = {"fp16": torch.float16, "bf16": torch.bfloat16}.get(precision, torch.float32)
    model, x = build().eval().to(device, dtype), torch.randn(*map(int, shape.split(",")))
    there = x.to(device, dtype)
    calls = {"p50": lambda: model(x.to(device).to(dtype)).cpu(), "compute": lambda: model(there)}
    times = {name: [once_ms(call, device) for _ in range(300)] for name, call in calls.items()}
    print(json.dumps({name: statistics.median(each[50:]) for name, each in times.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
