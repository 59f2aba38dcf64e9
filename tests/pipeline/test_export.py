"""The key that an export is cached under."""

import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

from modelrace.engines.torchscript.engine import TorchScript
from modelrace.environments.installed import Environment
from modelrace.pipeline.export import export_key
from modelrace.spec.settings import Setting
from support import ROOT, copy_package, declare_engines


def test_an_exports_key_follows_engine_options_model_and_versions(monkeypatch):
    old, new = Environment("3.11", {"torch": "1"}), Environment("3.11", {"torch": "2"})
    model, other = (SimpleNamespace(fingerprint=name, windows=None) for name in ("model", "other"))
    keys = [
        export_key(Setting("torchscript"), model, old),
        export_key(Setting("openvino"), model, old),
        export_key(Setting("torchscript"), other, old),
        export_key(Setting("torchscript"), model, new),
        export_key(Setting("torchscript", "cuda"), model, old),
        export_key(Setting("openvino", precision="fp16"), model, old),
    ]
    assert export_key(Setting("torchscript"), model, old) == keys[0]
    monkeypatch.setattr(TorchScript, "options", {"optimize_for_inference": False})
    keys.append(export_key(Setting("torchscript"), model, old))
    assert len(set(map(str, keys))) == 7


def test_an_edit_of_any_file_of_ours_or_of_a_plug_in_changes_the_key(tmp_path):
    ours = copy_package(tmp_path)
    (theirs := tmp_path / "their_engine").mkdir()
    shutil.copy(ROOT / "examples/engine_plugin/onnx_reference_engine.py", theirs / "engine.py")
    (theirs / "__init__.py").touch()
    declare_engines(tmp_path, {"theirs": "their_engine.engine:OnnxReference"})
    code = "from modelrace.engines import registry as r; print(r.code_digest(r.Setting('theirs')))"

    def digest():
        variables = {**os.environ, "PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", code], env=variables)

    digests = [digest(), digest()]
    edited = ["engines/torch_based/modules.py", "jobs/compiling.py", "kinds/tensors/kind.py"]
    for file in (*(ours / name for name in edited), theirs / "helper.py"):
        with file.open("a") as opened:
            opened.write("# edited\n")
        digests.append(digest())
    assert digests[0] == digests[1] and len(set(digests)) == 5
