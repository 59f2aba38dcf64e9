import importlib.metadata

from modelrace.engines import registry
from modelrace.engines.torchscript import TorchScript
from modelrace.runner.environment import Environment
from modelrace.tasks.export import export_key
from support import ZOO, statuses


def test_an_entry_point_adds_an_engine(monkeypatch):
    point = importlib.metadata.EntryPoint(
        "mine", "modelrace.engines.torchscript:TorchScript", "modelrace.engines"
    )
    monkeypatch.setattr(importlib.metadata, "entry_points", lambda group: [point])
    monkeypatch.setattr(registry, "_classes", registry._classes.__wrapped__)
    assert registry.names()[-1] == "mine"
    assert isinstance(registry.get("mine"), TorchScript)


def test_an_engine_whose_package_is_absent_is_skipped(race, monkeypatch):
    monkeypatch.setattr(TorchScript, "package", "not-installed")
    rows = race(f"{ZOO}:Plain", input_shape="2,4", engines="torchscript")
    assert statuses(rows) == {"eager": "ok", "torchscript": "skipped"}


def test_an_exports_key_follows_engine_options_model_and_versions(monkeypatch):
    old, new = Environment("3.11", {"torch": "1"}), Environment("3.11", {"torch": "2"})
    keys = [
        export_key("torchscript", "model", old),
        export_key("openvino", "model", old),
        export_key("torchscript", "other", old),
        export_key("torchscript", "model", new),
    ]
    assert export_key("torchscript", "model", old) == keys[0]
    monkeypatch.setattr(TorchScript, "options", {"optimize_for_inference": False})
    keys.append(export_key("torchscript", "model", old))
    assert len(set(map(str, keys))) == 5
