import json
import shutil
import subprocess
import sys

from modelrace.engines.settings import Setting
from modelrace.engines.torchscript import TorchScript
from modelrace.runner.environment import Environment
from modelrace.tasks.export import export_key
from support import QUICK, ROOT, ZOO, start_cli, statuses


def test_the_example_plugin_races_once_it_is_installed(server, store, tmp_path):
    source = shutil.copytree(ROOT / "examples/engine_plugin", tmp_path / "source")
    install = ["pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target"]
    subprocess.run([sys.executable, "-m", "uv", *install, tmp_path / "site", source], check=True)
    arguments = ["run", "builtin:tcn", "--engines", "onnx-reference", "--threads", 1, "--json"]
    variables = {"PYTHONPATH": str(tmp_path / "site"), "PREFECT_API_URL": server}
    process = start_cli(*arguments, *QUICK, "--store", store, **variables)
    out, errors = process.communicate()
    assert process.returncode == 0, errors
    (row,) = (row for row in json.loads(out) if row["engine"] == "onnx-reference")
    assert (row["status"], row["threads"], row["parity_inputs"]) == ("ok", 1, 5)
    assert row["speedup"] > 0


def test_an_engine_whose_package_is_absent_is_skipped(race, monkeypatch):
    monkeypatch.setattr(TorchScript, "package", "not-installed")
    rows = race(f"{ZOO}:Plain", input_shape="2,4", engines="torchscript")
    assert statuses(rows) == {"eager": "ok", "torchscript": "skipped"}


def test_an_exports_key_follows_engine_options_model_and_versions(monkeypatch):
    old, new = Environment("3.11", {"torch": "1"}), Environment("3.11", {"torch": "2"})
    keys = [
        export_key(Setting("torchscript"), "model", old),
        export_key(Setting("openvino"), "model", old),
        export_key(Setting("torchscript"), "other", old),
        export_key(Setting("torchscript"), "model", new),
        export_key(Setting("torchscript", "cuda"), "model", old),
        export_key(Setting("openvino", precision="fp16"), "model", old),
    ]
    assert export_key(Setting("torchscript"), "model", old) == keys[0]
    monkeypatch.setattr(TorchScript, "options", {"optimize_for_inference": False})
    keys.append(export_key(Setting("torchscript"), "model", old))
    assert len(set(map(str, keys))) == 7
