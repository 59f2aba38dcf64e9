import importlib.util
import json
import zipfile

import pytest

from modelrace import BadInput
from modelrace.environments import requirements
from support import statuses

NET = """
import torch
from blocks.scale import Scale

def build():
    return torch.nn.Sequential(torch.nn.Linear(4, 3), Scale())
"""
SCALE = """
import torch

class Scale(torch.nn.Module):
    def forward(self, x):
        import house_style
        return house_style.scaled(x)
"""


def write_wheel(folder, factor, name="house_style"):
    path, info = folder / f"{name}-1.0-py3-none-any.whl", f"{name}-1.0.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", f"def scaled(x):\n    return x * {factor}\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
    return path


def test_requirements_and_code_folders_reach_every_child(race_on_server, tmp_path):
    (tmp_path / "lib/blocks").mkdir(parents=True)
    (tmp_path / "lib/blocks/scale.py").write_text(SCALE)
    (tmp_path / "net.py").write_text(NET)
    suite = tmp_path / "suite.yaml"
    suite.write_text("target: net.py:build\ninput_shape: [2, 4]\nengines: [openvino]\n")
    with pytest.raises(BadInput, match=r"No module named 'blocks'.*folder under code"):
        race_on_server(suite)
    suite.write_text(suite.read_text() + "code: [lib]\n")
    with pytest.raises(BadInput, match=r"No module named 'house_style'.*under requirements"):
        race_on_server(suite)

    wheel = write_wheel(tmp_path, 2)
    suite.write_text(suite.read_text() + f"requirements: [{wheel.name}, numpy>=1]\n")
    rows = race_on_server(suite)
    assert statuses(rows) == {"eager": "ok", "openvino": "ok"}
    assert json.loads(rows["eager"]["versions"])["house-style"].startswith("1.0+")
    assert importlib.util.find_spec("house_style") is None
    write_wheel(tmp_path, 3)
    assert not race_on_server(suite)["openvino"]["artifact_cached"]


def test_a_requirement_may_not_replace_what_modelrace_runs_on(tmp_path):
    with pytest.raises(BadInput, match="modelrace runs on rich"):
        requirements.missing([str(write_wheel(tmp_path, 1, "rich"))])


def test_a_requirements_file_that_is_met_needs_nothing(tmp_path):
    (tmp_path / "requirements.txt").write_text("# ours\ntorch\nnumpy>=1\n")
    assert requirements.missing([str(tmp_path / "requirements.txt")]) == []
