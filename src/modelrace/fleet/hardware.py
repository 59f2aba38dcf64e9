"""Whether this host has what a pool is for."""

import functools
import os
import platform
import sys
from pathlib import Path

from modelrace.engines import registry
from modelrace.runner import host, lock
from modelrace.runner.children import Child
from modelrace.suite import pools

_TIMEOUT_S = 120


def lacks(pool: str) -> str | None:
    if pool == "gpu" and "cuda" not in _kinds_seen_by("eager"):
        return "torch sees no CUDA device"
    if pool == "intel" and (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return "IPEX needs x86-64 Linux"
    return None


def caveat(pool: str) -> str | None:
    """It can do the pool's work, but isn't what the pool's name says."""
    if pool != "intel" or "intel" in host.cpu_model().lower():
        return None
    if _kinds_seen_by("openvino") & {"gpu", "npu"}:
        return None
    return f"this host has no Intel CPU, GPU or NPU, so its results are for {host.cpu_model()}"


def pools_here() -> list[str]:
    return [pool for pool in pools.defined() if not (lacks(pool) or caveat(pool))]


@functools.cache
def _kinds_seen_by(engine: str) -> set[str]:
    runtime = registry.get(engine).runtime(None)
    with lock.working(), Child(runtime, Path(os.devnull), _TIMEOUT_S) as child:
        devices = child.call("modelrace.engines.jobs:devices", engine)
    return {device.replace(".", ":").partition(":")[0] for device in devices}
