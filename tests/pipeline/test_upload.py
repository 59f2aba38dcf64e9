"""Each project is uploaded, then deleted, and has to work from the store's copy."""

import shutil

import numpy as np
import pytest

from modelrace.pipeline.install import with_trust_and_workdir
from modelrace.pipeline.prepare import prepare_case
from modelrace.pipeline.records import Run
from modelrace.pipeline.upload import upload_files
from modelrace.store import artifacts, copies
from modelrace.store.layout import Store
from modelrace.suite.load import load_suite

BUILD = "\nimport torch\nbuild = lambda: torch.nn.Linear(4, OUT)"
PROJECTS = {
    "a file that the suite names too": (
        {"run/net.py": "OUT = len(open('names.txt').readlines())", "run/names.txt": "a\nb\nc"},
        {"target": "net.py:build", "classes": "names.txt"},
    ),
    "a log": (
        {"run/net.py": "OUT = 3; print(1, file=open('a.log', 'a'), flush=True)", "run/a.log": ""},
        {"target": "net.py:build"},
    ),
    "code above the working folder": (
        {
            "run/net.py": "from sizes import OUT",
            "lib/sizes.py": "OUT = int(open('n').read())",
            "run/n": "3",
        },
        {"target": "net.py:build", "code": "../lib"},
    ),
    "a package's sibling": (
        {"p/pkg/net.py": "from sizes import OUT", "p/pkg/__init__.py": "", "p/sizes.py": "OUT = 3"},
        {"target": "../p/pkg/net.py:build"},
    ),
    "data in the same folder": (
        {"run/net.py": "from sizes import OUT", "run/sizes.py": "OUT = 3"},
        {"target": "net.py:build", "data": "."},
    ),
}


@pytest.mark.parametrize("project", PROJECTS)
def test_a_project_works_from_its_copy(project, store, tmp_path, monkeypatch):
    (files, options), home = PROJECTS[project], tmp_path / "home"
    for name, text in {"run/.env": "KEY=private", **files}.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text + BUILD * name.endswith("net.py"))
    np.savez(home / "run/val.npz", x=np.eye(4, dtype=np.float32), y=np.arange(4) % 3)
    monkeypatch.chdir(home / "run")
    suite = load_suite(options["target"], options | {"input_shape": "1,4"})
    run = Run.begin(suite, Store.at(store))
    (case,) = upload_files(run, suite).cases()
    monkeypatch.chdir(tmp_path)
    shutil.rmtree(home)
    assert prepare_case(run, with_trust_and_workdir(run, case), 1).snapshot.total.params == 15
    assert artifacts.fetch(run.store, copies.holding(run.store, case.target.file).parents[1]).cached
    assert not list(store.rglob(".env"))
