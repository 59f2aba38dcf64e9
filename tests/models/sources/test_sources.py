import os
from pathlib import Path

import pytest

from modelrace import BadInput
from modelrace.jobs.exports import export_graph
from modelrace.jobs.models import write_snapshot
from modelrace.pipeline.prepare import prepare_case
from modelrace.runner.children import Child
from modelrace.runner.launchers import Runtime
from modelrace.spec.cases import Case
from modelrace.spec.graphs import MAIN
from modelrace.spec.input_shapes import InputShape
from modelrace.spec.settings import Setting
from modelrace.spec.targets import Target
from support import ZOO, statuses


@pytest.mark.parametrize(
    ("target", "shape", "words"),
    [
        ("timm:resnet18.a1_in1", None, "Did you mean 'resnet18.a1_in1k'"),
        ("torchvision:mobilenetv2", None, "Did you mean 'mobilenet_v2'"),
        (f"{ZOO}:Plian", "2,4", "Did you mean 'Plain'"),
        (f"{ZOO}:not_a_model", "2,4", "returned a dict"),
        (f"{ZOO}:raises", "2,4", r"KeyError: 'hidden_size' \(zoo.py, line \d+\)"),
        (f"{ZOO}:Plain", "2,5", "shape 2x5.*--input-shape"),
    ],
)
def test_a_model_that_cant_be_built_is_bad_input(race, target, shape, words):
    with pytest.raises(BadInput, match=words):
        race(target, input_shape=shape)


def test_a_missing_import_is_named(race, tmp_path):
    (tmp_path / "net.py").write_text("import torch\nimport no_such_library\n")
    with pytest.raises(BadInput, match=r"no_such_library.*net.py, line 2"):
        race(f"{tmp_path}/net.py:build", input_shape="1")


def test_random_weights_are_labelled(race):
    options = {"random_weights": True, "engines": "eager", "input_shape": "1,3,32,32"}
    row = race("torchvision:squeezenet1_1", **options)["eager"]
    assert (row["status"], row["weights"], row["params"]) == ("ok", "random", 1_235_496)


def test_torchvision_uses_its_pretrained_weights_and_later_children_only_the_snapshot(
    race, tmp_path, monkeypatch
):
    import torch
    from safetensors.torch import load_file
    from torchvision import models

    # Stands where the download would be cached.
    state = models.squeezenet1_1().state_dict()
    file = tmp_path / "hub/checkpoints" / Path(models.SqueezeNet1_1_Weights.DEFAULT.url).name
    file.parent.mkdir(parents=True)
    torch.save(state, file)
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))

    def prepare(*arguments):
        prepared = prepare_case(*arguments)
        file.write_bytes(b"no longer a checkpoint")
        return prepared

    monkeypatch.setattr("modelrace.tasks.models.prepare_case", prepare)
    row = race("torchvision:squeezenet1_1", engines="eager")["eager"]
    assert (row["status"], row["weights"]) == ("ok", "pretrained")
    assert row["input_shapes"] == "[[1, 3, 224, 224]]"
    saved = load_file(Path(row["artifact_uri"]) / "weights.safetensors")
    assert all(torch.equal(saved[name], tensor) for name, tensor in state.items())

    monkeypatch.undo()
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    row = race("torchvision:squeezenet1_1", engines="eager")["eager"]
    assert (row["status"], row["weights"]) == ("failed", None)
    assert "--random-weights" in row["reason"]


NET = """
from pathlib import Path
import torch
from {layers} import Scale

def build():
    factor = float((Path(__file__).parent / "factor.txt").read_text())
    return torch.nn.Sequential(torch.nn.Linear(4, 3), Scale(factor))
"""
LAYERS = """
import torch

class Scale(torch.nn.Module):
    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def forward(self, x):
        return x * self.factor
"""


def write_project(folder, file="net.py", layers="layers"):
    folder.mkdir()
    (folder / file).write_text(NET.format(layers=layers))
    (folder / "layers.py").write_text(LAYERS)
    (folder / "factor.txt").write_text("2")
    return f"{folder / file}:build"


@pytest.mark.parametrize("file", ["net.py", "my net v1.2.py", "random.py", "__init__.py"])
def test_a_users_file_imports_its_siblings_whatever_it_is_called(race, tmp_path, file):
    target = write_project(tmp_path / "project", file)
    rows = race(target, input_shape="2,4", engines="torchscript")
    assert statuses(rows) == {"eager": "ok", "torchscript": "ok"}
    assert rows["torchscript"]["export_method"] == "script"
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_file_in_a_package_may_import_relatively(race, tmp_path):
    target = write_project(tmp_path / "project", layers=".layers")
    (tmp_path / "project/__init__.py").touch()
    assert race(target, input_shape="2,4", engines="eager")["eager"]["status"] == "ok"


def test_editing_the_code_during_a_run_changes_nothing(tmp_path):
    target = Target.parse(write_project(tmp_path / "project"))
    case = Case("net", target, input_shapes=(InputShape((2, 4)),))
    with Child(Runtime(("torch",)), Path(os.devnull), 60) as child:
        snapshot = child.call(write_snapshot, case, tmp_path, 1)
    (tmp_path / "project/layers.py").unlink()
    (tmp_path / "project/net.py").write_text("raise SystemExit")
    (tmp_path / "out").mkdir()
    with Child(Runtime(("torch",)), Path(os.devnull), 60) as child:
        exported = child.call(
            export_graph, Setting("torchscript"), snapshot, MAIN, tmp_path / "out"
        )
    assert exported.method == "script"


def test_a_second_run_exports_nothing_and_any_change_exports_again(race, tmp_path):
    folder = tmp_path / "project"
    target = write_project(folder)

    def exported(shape="2,4"):
        row = race(target, input_shape=shape, engines="torchscript")["torchscript"]
        assert row["status"] == "ok"
        return not row["artifact_cached"]

    assert exported()
    assert not exported()
    assert exported("3,4")
    # The same size and time: Python's own bytecode cache would miss this one.
    before = (folder / "layers.py").stat()
    (folder / "layers.py").write_text(LAYERS.replace("x * self", "x + self"))
    os.utime(folder / "layers.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert exported()
    (folder / "factor.txt").write_text("3")
    assert exported()
    assert not exported()


HIDDEN = """
import argparse, os, torch
argparse.ArgumentParser().parse_args()
GLOBAL = {global_}

def build():
    model = torch.nn.Linear(4, 3)
    value = float(os.environ["SETTING"])
    {statement}
    return model
"""


@pytest.mark.parametrize(
    ("global_", "statement"),
    [
        ("0", "model.spare = torch.nn.Parameter(torch.tensor(value))"),
        ("0", "model.register_buffer('spare', torch.tensor(value), persistent=False)"),
        ("0", "model.spare = torch.tensor(value)"),
        ("0", "model.options = argparse.Namespace(limits={'high': value})"),
        ("os.environ['SETTING']", "pass"),
    ],
)
def test_a_change_that_no_probe_reaches_still_changes_the_fingerprint(
    tmp_path, monkeypatch, global_, statement
):
    (tmp_path / "net.py").write_text(HIDDEN.format(global_=global_, statement=statement))
    case = Case("net", Target.parse(f"{tmp_path}/net.py:build"), input_shapes=(InputShape((2, 4)),))

    def fingerprint(setting):
        monkeypatch.setenv("SETTING", setting)
        with Child(Runtime(("torch",)), Path(os.devnull), 60) as child:
            return child.call(write_snapshot, case, tmp_path, 1).fingerprint

    assert fingerprint("100") == fingerprint("100") != fingerprint("200")
