"""Whether this host has what a pool is for."""

import functools
import os
from pathlib import Path

from modelrace.engines import registry
from modelrace.jobs.devices import list_devices
from modelrace.runner import host, lock
from modelrace.runner.children import Child
from modelrace.suite import pools

_TIMEOUT_S = 120


def missing_requirement(pool: str) -> str | None:
    if pool == "gpu" and not _sees("cuda"):
        return "torch sees no CUDA device"
    sides = (registry.get(name.partition("+")[0]).environment for name in pools.get(pool).engines)
    return next((side.wrong_platform for side in sides if side and side.wrong_platform), None)


def caveat(pool: str) -> str | None:
    """It can do the pool's work, but isn't what the pool's name says."""
    if pool != "intel" or "intel" in host.cpu_model().lower():
        return None
    if _sees("gpu") or _sees("npu"):
        return None
    return f"this host has no Intel CPU, GPU or NPU, so its results are for {host.cpu_model()}"


def pools_here() -> list[str]:
    return [pool for pool in pools.defined() if not (missing_requirement(pool) or caveat(pool))]


def _sees(device_type: str) -> bool:
    """As the first built-in engine that runs on such devices reports."""
    engine = next(n for n in registry.built_in() if device_type in registry.get(n).precisions)
    return device_type in _device_types_seen_by(engine)


@functools.cache
def _device_types_seen_by(engine: str) -> set[str]:
    runtime = registry.get(engine).runtime(None)
    with lock.working(), Child(runtime, Path(os.devnull), _TIMEOUT_S) as child:
        devices = child.call(list_devices, engine)
    return {device.replace(".", ":").partition(":")[0] for device in devices}
