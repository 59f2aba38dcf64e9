import ctypes
import importlib
import math
import os
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import psutil
import pytest
from openvino_telemetry import Telemetry

from modelrace.errors import BadInput, ChildFailed
from modelrace.runner.children import Child
from modelrace.runner.launchers import Runtime, launchers
from modelrace.runner.linux import peak_rss_bytes
from modelrace.spec.targets import Target
from support import is_alive, wait_for

BARE = Runtime(())


@pytest.fixture
def log(tmp_path):
    return tmp_path / "child.log"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ((ctypes.string_at, 0), "crashed with SIGSEGV"),
        ((os.abort,), "crashed with SIGABRT"),
        ((os._exit, 0), "exited with code 0"),
        ((sys.exit, 127), "exited with code 127"),
        ((signal.raise_signal, signal.SIGKILL), "lack of memory"),
        ((time.sleep, 600), "timed out after 2 s"),
        ((math.sqrt, -1), "ValueError"),
    ],
)
def test_each_way_to_fail_is_named(log, call, words):
    with Child(BARE, log, 2) as child, pytest.raises(ChildFailed, match=words):
        child.call(*call)
    assert not psutil.pid_exists(child.pid)


def test_our_own_errors_arrive_as_themselves(log):
    with Child(BARE, log, 30) as child, pytest.raises(BadInput, match="not a target"):
        child.call(Target.parse, "x")


def test_what_a_child_prints_goes_to_its_log(log, capfd):
    with Child(BARE, log, 30) as child:
        child.call(print, "chatter")
        child.call(warnings.warn, "deprecated")
    assert "chatter" in log.read_text()
    assert "deprecated" in log.read_text()
    assert capfd.readouterr() == ("", "")


def test_a_childs_own_subprocesses_end_with_it(log):
    with Child(BARE, log, 30) as child:
        grandchild = psutil.Process(child.call(os.spawnlp, os.P_NOWAIT, "sleep", "sleep", "60"))
    wait_for(lambda: not is_alive(grandchild), 10)


def test_a_killed_launcher_takes_its_stopped_child_along_and_is_replaced(log):
    with Child(BARE, log, 30) as child:
        process = psutil.Process(child.pid)
        launcher = process.parent()
        child.pause()
        launcher.kill()
        wait_for(lambda: not is_alive(process) and not is_alive(launcher), 10)
        with pytest.raises(ChildFailed, match="killed"):
            child.call(os.getpid)
    with Child(BARE, log, 30) as child:
        assert child.call(os.getpid) == child.pid


def test_beside_a_gpu_only_torch_is_imported_before_the_fork(log, tmp_path, monkeypatch):
    monkeypatch.setattr("modelrace.runner.linux.has_gpu_driver", lambda: True)
    (tmp_path / "asks.py").write_text("import os\nimporter = os.getpid().__int__")
    with Child(Runtime(("torch", "asks"), packages=tmp_path), log, 60) as child:
        assert child.call(eval, "'asks' in __import__('sys').modules")
        assert child.call(eval, "__import__('asks').importer()") == child.pid


@pytest.mark.parametrize("imports", [("torch",), ("torch", "torch.fx", "onnxruntime")])
def test_a_forked_child_reports_the_memory_of_a_fresh_process(log, imports):
    code = f"import {', '.join(imports)}, modelrace.runner.linux as l; print(l.peak_rss_bytes())"
    fresh = int(subprocess.check_output([sys.executable, "-c", code]))
    with Child(Runtime(imports), log, 60) as child:
        assert child.call(peak_rss_bytes) == pytest.approx(fresh, rel=0.1)


@pytest.fixture
def libraries(tmp_path):
    """Each prints its name and remembers who imported it."""
    for name in ("torch", "zoo", "one", "other"):
        (tmp_path / f"{name}.py").write_text("import os\nprint(__name__)\nimporter = os.getpid()")
    return lambda *imports: Runtime(imports, packages=tmp_path)


def test_runtimes_share_their_first_imports_and_no_others(log, libraries):
    seen = "{n: m.importer for n, m in __import__('sys').modules.items() if 'importer' in vars(m)}"
    with (
        Child(libraries("torch", "zoo", "one"), log, 30) as first,
        Child(libraries("torch", "zoo", "other"), log, 30) as second,
        Child(libraries("torch"), log, 30) as plain,
    ):
        one, other, bare = (child.call(eval, seen) for child in (first, second, plain))
    assert one["torch"] == other["torch"] == bare["torch"] != one["zoo"] == other["zoo"]
    assert not ("other" in one or "one" in other or "zoo" in bare)
    assert log.read_text().split() == ["torch", "zoo", "one", "other"]


def test_a_killed_trunk_takes_its_branches_along_and_all_are_replaced(log, libraries):
    with Child(libraries("torch", "zoo", "one"), log, 30) as child:
        process = psutil.Process(child.pid)
        family = [process, *process.parents()[:3]]
        assert family[-1].ppid() == os.getpid()
        family[-1].kill()
        wait_for(lambda: not any(map(is_alive, family)), 10)
    with Child(libraries("torch", "zoo", "one"), log, 30) as child:
        assert child.call(os.getpid) == child.pid


def test_a_branch_cleans_up_after_a_killed_coordinator(libraries, tmp_path):
    code = f"""
import os, pathlib
from pathlib import PosixPath
from modelrace.runner.children import Child
from modelrace.runner.launchers import Runtime
from modelrace.runner.protocol import scratch
child = Child({libraries("torch", "zoo", "one")!r}, pathlib.Path(os.devnull), 30)
sleeper = child.call(os.spawnlp, os.P_NOWAIT, "sleep", "sleep", "60")
print(child.call(scratch), sleeper, flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as coordinator:
        folder, sleeper = coordinator.stdout.readline().split()
        family = psutil.Process(coordinator.pid).children(recursive=True)
        assert len(family) == 5 and int(sleeper) in [each.pid for each in family]
        coordinator.kill()
    wait_for(lambda: not any(map(is_alive, family)), 10)
    assert not Path(folder).exists()


def test_a_frugal_run_keeps_a_busy_branchs_trunk_and_starts_no_new_one(log, libraries):
    with Child(libraries("torch", "one"), log, 30) as busy, launchers.frugal(True):
        with Child(libraries("torch", "other"), log, 30) as child:
            assert psutil.Process(child.pid).parent().ppid() == os.getpid()
        assert busy.call(os.getpid) == busy.pid


def test_openvino_telemetry_is_off_in_children(log, monkeypatch):
    monkeypatch.setenv("OPENVINO_TELEMETRY_OPTOUT", "0")
    with Child(BARE, log, 30) as child:
        assert child.call(Telemetry.opted_out_by_env) is True


def test_a_held_object_stays_in_the_child_and_takes_method_calls(log):
    with Child(BARE, log, 30) as child:
        numbers = child.hold(list, (3, 1))
        numbers.append(2)
        numbers.sort(reverse=True)
        assert numbers.copy() == [3, 2, 1]


def test_a_job_whose_module_the_child_lacks_fails_with_the_cause(log, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def job(): pass")
    monkeypatch.syspath_prepend(tmp_path)
    with Child(BARE, log, 30) as child, pytest.raises(ChildFailed, match="only_here"):
        child.call(importlib.import_module("only_here").job)


def test_a_frugal_run_ends_idle_launchers_and_no_other(log):
    with Child(Runtime((), copy=7), log, 30) as child:
        idle = psutil.Process(child.call(os.getppid))
    with launchers.frugal(True), Child(Runtime((), copy=8), log, 30) as busy, Child(BARE, log, 30):
        assert not is_alive(idle) and is_alive(psutil.Process(busy.call(os.getppid)))
