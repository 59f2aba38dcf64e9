"""Measuring what else the host was doing during a turn."""

import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from modelrace.runner import linux

# The kernel reports CPU time in 10 ms steps, so a reading can be out by about a step, and a
# window much shorter than this can't show load.
WINDOW_S = 0.1
_ROUNDING_S = 0.012
_TOLERATED_CORES = 0.15
_TOLERATED_SHARE_OF_SPARE_CORES = 0.25


@dataclass(frozen=True)
class Load:
    wall_s: float
    contestants_s: float
    """CPU seconds used by the contestants."""
    foreign_s: float
    """CPU seconds used by other processes on the CPUs that we may run on."""
    steal_s: float
    """CPU seconds that the hypervisor gave to other machines."""
    throttled_s: float = 0.0
    """CPU seconds withheld by our cgroup's quota, as when a neighbour in it is busy."""

    def disturbs(self, spare_cores: int) -> bool:
        """Load matters less where the race leaves cores to spare."""
        tolerated_cores = _TOLERATED_CORES + _TOLERATED_SHARE_OF_SPARE_CORES * spare_cores
        excess_s = self.foreign_s + self.steal_s - tolerated_cores * self.wall_s
        loaded = excess_s > _ROUNDING_S * max(1, spare_cores / 4)
        throttled = self.throttled_s > _TOLERATED_CORES * self.wall_s
        return self.wall_s >= WINDOW_S / 2 and (loaded or throttled)


class LoadMeter:
    """Starts measuring when it is made."""

    def __init__(self, throttle_files: list[Path]) -> None:
        self._cpus = linux.allowed_cpus()
        self._throttle_files = throttle_files
        self._before = self._read()
        self._started = time.monotonic()
        self._refereeing_before = time.thread_time()

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._started

    def stop(self, contestants_cpu_s: float) -> Load:
        wall_s = self.elapsed_s
        own_cpu_s = contestants_cpu_s + time.thread_time() - self._refereeing_before
        changes = (b - a for a, b in zip(self._before, self._read(), strict=True))
        busy_s, idle_s, steal_s, throttled_s = changes
        # Busy time is sampled at each tick, and idle time is missing in some sandboxes. Real load
        # shows in both.
        used_s = min(busy_s, wall_s * len(self._cpus) - idle_s - steal_s)
        return Load(wall_s, contestants_cpu_s, max(0.0, used_s - own_cpu_s), steal_s, throttled_s)

    def _read(self) -> tuple[float, float, float, float]:
        every = psutil.cpu_times(percpu=True)
        # With CPUs offline or hidden by a container, positions no longer match CPU numbers.
        ours = [every[cpu] for cpu in self._cpus] if self._cpus[-1] < len(every) else every

        def total(*fields: str) -> float:
            return float(sum(getattr(cpu, field, 0.0) for cpu in ours for field in fields))

        busy = total("user", "nice", "system", "irq", "softirq")
        return (
            busy,
            total("idle", "iowait"),
            total("steal"),
            linux.throttled_s(self._throttle_files),
        )
