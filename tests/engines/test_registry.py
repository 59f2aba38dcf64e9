from modelrace.engines.torchscript.engine import TorchScript
from support import ZOO, statuses


def test_an_engine_whose_package_is_absent_is_skipped(race, monkeypatch):
    monkeypatch.setattr(TorchScript, "package", "not-installed")
    rows = race(f"{ZOO}:Plain", input_shape="2,4", engines="torchscript")
    assert statuses(rows) == {"eager": "ok", "torchscript": "skipped"}
