import os
import subprocess
import sys
import threading

import pytest

from modelrace.runner import host, linux, lock


def cgroups(root, membership, files):
    for name, text in {**files, "membership": membership}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root, root / "membership"


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/a/b", {"a/cpu.max": "200000 100000", "a/b/cpu.max": "800000 100000"}, 2),
        ("0::/not/mounted/here", {"cpu.max": "50000 100000"}, 0.5),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "9"}, None),
        ("3:cpu:/d", {"cpu/d/cpu.cfs_quota_us": "300", "cpu/d/cpu.cfs_period_us": "100"}, 3),
        ("", {}, None),
    ],
)
def test_the_tightest_cgroup_quota_is_found(tmp_path, membership, files, quota):
    assert linux.cpu_quota(*cgroups(tmp_path, membership, files)) == quota


def test_throttled_time_is_read_under_a_quota(tmp_path):
    files = {"cpu.max": "200000 100000", "cpu.stat": "nr_throttled 3\nthrottled_usec 250000"}
    assert linux.throttled_s(linux.throttle_files(*cgroups(tmp_path, "0::/", files))) == 0.25


def test_file_cache_counts_as_free_under_a_memory_limit(tmp_path):
    files = {"memory.max": "1000", "memory.stat": "anon 300\nfile 600"}
    assert linux.memory_headroom_bytes(*cgroups(tmp_path, "0::/", files)) == 700


@pytest.mark.parametrize(("quota", "cores"), [(None, 8), (0.5, 1), (2.5, 2), (32, 8)])
def test_cores_are_the_lesser_of_affinity_and_quota(monkeypatch, quota, cores):
    monkeypatch.setattr(linux, "allowed_cpus", lambda: list(range(8)))
    monkeypatch.setattr(linux, "cpu_quota", lambda: quota)
    assert host.available_cores() == cores


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_real_affinity_is_respected():
    code = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from modelrace.runner.host import available_cores; print(available_cores())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1\n"


@pytest.mark.parametrize(
    ("first", "second", "together"),
    [
        (lock.working, lock.working, True),
        (lock.working, lock.timing, False),
        (lock.timing, lock.working, False),
        (lock.timing, lock.timing, False),
    ],
)
def test_nothing_runs_beside_a_race(first, second, together):
    entered = threading.Event()

    def enter():
        with second():
            entered.set()

    with first():
        threading.Thread(target=enter).start()
        assert entered.wait(10 if together else 0.3) == together
    assert entered.wait(10)


@pytest.mark.parametrize(
    ("machine", "info", "saturates", "name"),
    [
        ("x86_64", {"model name": "Xeon", "flags": "avx2 avx512f"}, True, "Xeon"),
        ("x86_64", {"model name": "Xeon", "flags": "avx2 avx512_vnni"}, False, "Xeon"),
        ("x86_64", {"model name": "Core", "flags": "avx2 avx_vnni"}, False, "Core"),
        (
            "aarch64",
            {"CPU implementer": "0x41", "CPU part": "0xd0c", "Features": "asimd"},
            False,
            "aarch64 (implementer 0x41, part 0xd0c)",
        ),
    ],
)
def test_a_cpu_is_named_and_known_to_saturate_or_not(monkeypatch, machine, info, saturates, name):
    monkeypatch.setattr(linux, "cpu_info", lambda: info)
    monkeypatch.setattr("platform.machine", lambda: machine)
    assert (host.int8_saturates(), host.cpu_model()) == (saturates, name)
