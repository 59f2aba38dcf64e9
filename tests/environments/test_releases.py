"""Other versions of a runtime, which are really installed."""

import json
import os
import subprocess

import pytest

import modelrace
from modelrace.environments import pinned
from modelrace.environments.installed import Environment
from modelrace.errors import Absent
from support import QUICK, ZOO

OLDER = "2025.3.0"
TINY = ["builtin:tcn", "--engines", "openvino", "--threads", "1"]


def test_another_release_races_beside_the_installed_one(cli, server, store):
    pins = ["--with", f"openvino=={OLDER}", "--with", "openvino==1999.1"]
    _, out, _ = cli("run", *TINY, *pins, "--runs", "40", "--store", store)
    rows = modelrace.results(store).set_index("contestant")
    older, missing = rows.loc[f"openvino=={OLDER}"], rows.loc["openvino==1999.1"]
    assert (older.status, older.engine_version) == ("ok", OLDER)
    assert older.release_speedup_low < older.release_speedup < older.release_speedup_high
    assert "the installed release" in out
    (manifest,) = store.glob(f"artifacts/*/{older.compiled_uri.rpartition('/')[2]}/manifest.json")
    assert OLDER in manifest.read_text()
    assert missing.status == "skipped" and "openvino==1999.1" in missing.reason


def test_a_baseline_is_raced_again_on_the_libraries_that_it_had(
    server, store, tmp_path, monkeypatch
):
    python = pinned.with_release(f"openvino=={OLDER}")
    command = [python, "-m", "modelrace", "run", *TINY, *QUICK, "--store", store]
    subprocess.run(command, check=True, env=os.environ | {"PREFECT_API_URL": server})
    modelrace.run("builtin:tcn", engines="openvino", threads=1, runs=4, store=store)
    monkeypatch.setenv("MODELRACE_CACHE_DIR", str(tmp_path / "cache"))
    found = modelrace.compare(budget=0.2, store=store)
    installed = Environment.current().version_of("openvino")
    assert all(f"openvino {OLDER} -> {installed}" in changed for changed in found.changed)
    rematches = modelrace.results(store, table="rematches")
    assert len(rematches) == 2 and rematches.problem.isna().all()
    assert list(tmp_path.glob(f"cache/environments/*/lib/*/site-packages/openvino-{OLDER}*"))


@pytest.mark.parametrize("version", ["1 --index-url x", "1 @ file:///x", "1; python_version>'3'"])
def test_recorded_versions_are_only_ever_versions(version):
    with pytest.raises(Absent, match="name==version"):
        pinned.python_with(Environment(Environment.current().python, {"numpy": version}))


def test_a_package_from_a_folder_is_never_fetched_by_its_name(monkeypatch):
    monkeypatch.setattr(pinned, "unindexed_in", lambda _: {"our-layers"})
    wanted = Environment(Environment.current().python, {"our-layers": "0.1"})
    with pytest.raises(Absent, match=r"our-layers==0\.1 came from no package index"):
        pinned.python_with(wanted, runs_your_code=True)
    assert Environment.of(pinned.python_with(wanted)).version_of("our-layers") is None


def test_an_edit_of_a_required_folder_shows_in_the_versions(race, tmp_path):
    (package := tmp_path / "ours").mkdir()
    (package / "pyproject.toml").write_text('[project]\nname = "our-layers"\nversion = "1"')
    versions = set()
    for text in ("", "WIDTH = 2"):
        (package / "our_layers.py").write_text(text)
        options = {"engines": "eager", "requirements": [f"our-layers @ {package.as_uri()}"]}
        rows = race(f"{ZOO}:WrongSecondOutputWhenTraced", input_shape="2,4", **options)
        versions.add(json.loads(rows["eager"]["versions"])["our-layers"])
    assert len(versions) == 2 and all(version.startswith("1+") for version in versions)
