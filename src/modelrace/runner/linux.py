"""Everything that only Linux offers. Elsewhere each function has a harmless fallback."""

import ctypes
import mmap
import os
import resource
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

_LINUX = sys.platform == "linux"
_PR_SET_PDEATHSIG = 1
_MADV_POPULATE_READ = 22
_CGROUP_ROOT = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def die_with_parent() -> None:
    """Have the kernel kill this process, even while it is stopped, when its parent ends."""
    if _LINUX:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def has_gpu_driver() -> bool:
    """NVIDIA's, AMD's or WSL's, found without starting it."""
    return any(Path("/dev", name).exists() for name in ("nvidiactl", "kfd", "dxg"))


def allowed_cpus() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def cpu_info() -> dict[str, str]:
    """The first processor's entry in /proc/cpuinfo."""
    entry = _read(Path("/proc/cpuinfo")).split("\n\n")[0]
    pairs = (line.partition(":") for line in entry.splitlines())
    return {name.strip(): value.strip() for name, _, value in pairs}


def cpu_quota(root: Path = _CGROUP_ROOT, membership: Path = _MEMBERSHIP) -> float | None:
    """The tightest cgroup CPU limit on this process, in cores."""
    quotas = []
    for group in _cgroups("cpu", root, membership):
        fields = _read(group / "cpu.max").split() or [
            _read(group / "cpu.cfs_quota_us"),
            _read(group / "cpu.cfs_period_us"),
        ]
        if fields[0].isdigit():
            quotas.append(int(fields[0]) / int(fields[1]))
    return min(quotas, default=None)


def throttle_files(root: Path = _CGROUP_ROOT, membership: Path = _MEMBERSHIP) -> list[Path]:
    """Where `throttled_s` can look. None are needed without a quota."""
    groups = _cgroups("cpu", root, membership) if cpu_quota(root, membership) else ()
    return [group / "cpu.stat" for group in groups]


def throttled_s(files: list[Path]) -> float:
    """CPU seconds so far that a cgroup's quota has kept from processes that wanted to run."""
    stats = [dict(line.split() for line in _read(file).splitlines()) for file in files]
    return sum(
        int(stat.get("throttled_usec", 0)) / 1e6 + int(stat.get("throttled_time", 0)) / 1e9
        for stat in stats
    )


def memory_headroom_bytes(root: Path = _CGROUP_ROOT, membership: Path = _MEMBERSHIP) -> int | None:
    """What the tightest cgroup memory limit still allows. File cache counts as free."""
    headrooms = []
    for group in _cgroups("memory", root, membership):
        limit = _read(group / "memory.max") or _read(group / "memory.limit_in_bytes")
        if limit.isdigit():
            stat = dict(line.split() for line in _read(group / "memory.stat").splitlines())
            headrooms.append(int(limit) - int(stat.get("anon", stat.get("total_rss", 0))))
    return min(headrooms, default=None)


def peak_rss_bytes() -> int:
    # ru_maxrss survives exec on Linux, so there it would report the coordinator's peak.
    for line in _read(Path("/proc/self/status")).splitlines():
        if line.startswith("VmHWM:"):
            return int(line.split()[1]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def rss_bytes() -> int:
    """0 where it isn't known."""
    pages = _read(Path("/proc/self/statm")).split()
    return int(pages[1]) * mmap.PAGESIZE if pages else 0


def resident_file_ranges() -> list[tuple[int, int]]:
    """The (address, length) of each run of library pages that this process has in memory."""
    ranges: list[tuple[int, int]] = []
    if not os.access("/proc/self/pagemap", os.R_OK):
        return ranges
    with Path("/proc/self/pagemap").open("rb", buffering=0) as pagemap:
        for line in _read(Path("/proc/self/maps")).splitlines():
            span, permissions, _, _, inode, *_ = line.split()
            if inode == "0" or not permissions.startswith("r"):
                continue
            start, end = (int(address, 16) // mmap.PAGESIZE for address in span.split("-"))
            entries = os.pread(pagemap.fileno(), (end - start) * 8, start * 8)
            present = (np.frombuffer(entries, np.uint64) >> 63).astype(np.int8)
            edges = np.flatnonzero(np.diff(present, prepend=0, append=0)).reshape(-1, 2)
            ranges += [
                ((start + first) * mmap.PAGESIZE, (last - first) * mmap.PAGESIZE)
                for first, last in edges.tolist()
            ]
    return ranges


def make_resident(ranges: list[tuple[int, int]]) -> None:
    """Map library pages back in after a fork.

    fork leaves them out, so a forked child would report far less memory than a process that
    had imported the runtime itself.
    """
    madvise = ctypes.CDLL(None).madvise
    for address, length in ranges:
        madvise(ctypes.c_void_p(address), ctypes.c_size_t(length), _MADV_POPULATE_READ)


def _cgroups(controller: str, root: Path, membership: Path) -> Iterator[Path]:
    """This process's cgroup and its ancestors, for cgroup v1 and v2."""
    for line in _read(membership).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = root / controller if controllers else root
            group = Path(path.lstrip("/"))
            yield from (mount / part for part in (group, *group.parents))


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
