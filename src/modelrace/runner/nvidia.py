"""What NVIDIA's driver says of a GPU. Each answer is None or False where it won't say."""

import contextlib
import time
from collections.abc import Callable
from typing import Any, TypeVar

_IDLE_PERCENT = 5
_LAG_S = 1.5
"""The driver averages its load over as much as a second."""
_T = TypeVar("_T")


def driver_version(uuid: str) -> str | None:
    return _ask(uuid, lambda nvml, _: str(nvml.nvmlSystemGetDriverVersion()))


def used_bytes(uuid: str) -> int | None:
    """By all processes. Inside a container, the driver's list of them has the host's ids."""
    return _ask(uuid, lambda nvml, gpu: int(nvml.nvmlDeviceGetMemoryInfo(gpu).used))


def stays_busy(uuid: str) -> bool:
    """Whether it is in use for longer than our own last call could still be showing."""
    deadline = time.monotonic() + _LAG_S
    while _ask(uuid, lambda nvml, gpu: nvml.nvmlDeviceGetUtilizationRates(gpu).gpu > _IDLE_PERCENT):
        if time.monotonic() > deadline:
            return True
        time.sleep(0.05)
    return False


def _ask(uuid: str, question: Callable[[Any, Any], _T]) -> _T | None:
    import pynvml

    with contextlib.suppress(pynvml.NVMLError), contextlib.ExitStack() as stack:
        pynvml.nvmlInit()
        stack.callback(pynvml.nvmlShutdown)
        return question(pynvml, pynvml.nvmlDeviceGetHandleByUUID(uuid))
    return None
