import importlib.util
import logging
import os
import sys
from pathlib import Path

import pytest

from modelrace.environments.installed import Environment
from modelrace.environments.side import SideEnvironment
from modelrace.errors import Absent
from modelrace.runner import protocol
from modelrace.runner.children import Child
from modelrace.runner.launchers import Runtime
from support import ZOO, statuses


@pytest.fixture
def side(tmp_path, monkeypatch):
    monkeypatch.setenv("MODELRACE_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "pins.txt").write_text(f"numpy=={Environment.current().version_of('numpy')}\n")
    return SideEnvironment("tiny", tmp_path / "pins.txt", size_gb=0.1)


def test_it_is_built_once_after_saying_how_large_and_sees_no_package_of_ours(side, caplog):
    with caplog.at_level(logging.INFO, "modelrace.progress"):
        assert side.python() == side.python()
    assert caplog.text.count("up to 0.1 GB") == 1
    assert set(Environment.of(side.python()).packages) == {"numpy"}
    with Child(Runtime(("numpy",), python=side.python()), Path(os.devnull), 60) as child:
        assert child.call(importlib.util.find_spec, "torch") is None
        scratch = child.call(protocol.scratch)
        assert scratch.is_dir()
    assert not scratch.exists()


def test_a_failed_build_leaves_nothing_that_looks_built(side, tmp_path):
    side.pins.write_text(f"{tmp_path}/missing-1.0-py3-none-any.whl\n")
    with pytest.raises(Absent, match="can't build the tiny environment"):
        side.python()
    assert side.built_python() is None


def test_an_interpreter_of_ones_own_is_used_and_checked(race, monkeypatch):
    monkeypatch.setenv("MODELRACE_IPEX_PYTHON", sys.executable)
    rows = race(
        f"{ZOO}:Plain", input_shape="2,4", engines="ipex+optimize,ipex-llm", precision="fp32,int4"
    )
    expected = {"eager": "ok", "ipex+optimize": "skipped", "ipex-llm-int4": "unsupported"}
    assert statuses(rows) == expected
    assert "intel-extension-for-pytorch is not installed" in rows["ipex+optimize"]["reason"]
    assert "only Hugging Face models" in rows["ipex-llm-int4"]["reason"]
