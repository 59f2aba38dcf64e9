"""The rules of docs/architecture.md that import-linter can't see."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from modelrace.engines import registry
from modelrace.kinds import registry as kinds
from support import ROOT

PACKAGE = ROOT / "src/modelrace"
SOURCES = {
    Path(folder, name).relative_to(PACKAGE): ast.parse(Path(folder, name).read_text())
    for folder, _, names in os.walk(PACKAGE, followlinks=True)
    for name in names
    if name.endswith(".py")
}
RUNTIMES = "torch torchvision timm transformers executorch openvino onnxruntime"


def compared_texts(tree):
    """The strings that code tests a value against, or looks one up by."""
    for node in ast.walk(tree):
        parts = []
        if isinstance(node, ast.Compare | ast.MatchValue):
            parts = [node]
        elif isinstance(node, ast.Dict):
            parts = [key for key in node.keys if key]
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("startswith", "get"):
            parts = node.args[:1]
        yield from (c.value for p in parts for c in ast.walk(p) if isinstance(c, ast.Constant))


def test_no_code_outside_its_folder_asks_for_an_engine_or_a_kind_by_name():
    homes = {name: f"engines/{name.replace('-', '_')}" for name in registry.built_in()}
    for kind in kinds.all_kinds():
        homes |= dict.fromkeys([kind.name, kind.task], f"kinds/{kind.name.replace('-', '_')}")
    found = {
        (str(file), text)
        for file, tree in SOURCES.items()
        for text in compared_texts(tree)
        if text in homes and not file.is_relative_to(homes[text])
    }
    # That one reads the runtime column of the table of published latencies.
    assert found == {("edge/cost_model.py", "eager")}


@pytest.mark.parametrize("decorator", ["flow", "task"])
def test_flows_and_tasks_are_in_their_folders_and_nothing_else_is(decorator):
    mark = re.compile({"flow": r"@(sub)?flow\(", "task": r"@(task|step)\("}[decorator])
    having = {f for f, tree in SOURCES.items() if mark.search(ast.unparse(tree))}
    assert having == {f for f in SOURCES if f.parts[0] == f"{decorator}s" and f.stem != "__init__"}


def test_the_source_uses_no_test_library():
    assert not [f for f, tree in SOURCES.items() if re.search("unittest|pytest", ast.unparse(tree))]


@pytest.mark.parametrize(
    ("folders", "absent"),
    [
        ("cli api fleet flows tasks shipping selection report edge", RUNTIMES),
        ("pipeline", f"{RUNTIMES} prefect"),
        ("jobs", f"{RUNTIMES} prefect pandas pyarrow pydantic scipy PIL"),
    ],
)
def test_what_importing_a_layer_with_every_engine_and_kind_leaves_out(folders, absent):
    files = [f for f in SOURCES if f.parts[0] in folders.split() or f.stem in ("engine", "kind")]
    modules = ", ".join(".".join(["modelrace", *file.with_suffix("").parts]) for file in files)
    code = f"import sys, {modules}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(absent.split()) & set(imported)


def test_predict_parts_of_kinds_need_no_torch():
    files = [file for file in SOURCES if file.parts[0] == "kinds" and file.stem == "predict"]
    modules = ", ".join(".".join(["modelrace", *file.with_suffix("").parts]) for file in files)
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.modules['torch'] = None; import {modules}"],
        check=True,
    )


def test_building_a_model_needs_no_reader_that_side_environments_lack():
    lacking = "sys.modules.update(dict.fromkeys(['webencodings', 'openpyxl']))"
    code = f"import sys; {lacking}; import modelrace.kinds.loading"
    subprocess.run([sys.executable, "-c", code], check=True)
