import json
from pathlib import Path

from modelrace.digests import file_digest
from support import ZOO, statuses

PLAIN = {"target": f"{ZOO}:Plain", "input_shape": "2,4", "engines": "inductor"}


def test_compiling_is_timed_apart_and_done_once(race):
    row = race("builtin:tcn", engines="inductor")["inductor"]
    assert row["status"] == "ok"
    assert row["compile_ms"] > row["load_ms"] > 10 * row["first_call_ms"]
    folder = Path(row["compiled_uri"])
    files = json.loads((folder / "manifest.json").read_text())["files"]
    assert any(name.endswith(".so") for name in files)
    assert all(file_digest(folder / name) == digest for name, digest in files.items())


def test_a_graph_break_is_not_called_inductor(race):
    rows = race(**{**PLAIN, "target": f"{ZOO}:BranchesOnSign"})
    assert statuses(rows) == {"eager": "ok", "inductor": "unsupported"}
    assert "would run in eager" in rows["inductor"]["reason"]


def test_a_compiler_that_is_switched_off_is_not_called_inductor(race, monkeypatch):
    monkeypatch.setenv("TORCHDYNAMO_DISABLE", "1")
    row = race(**PLAIN)["inductor"]
    assert (row["status"], row["latency_p50_ms"]) == ("unsupported", None)
    assert "compiled nothing" in row["reason"]


def test_a_model_that_gets_no_cuda_graph_is_not_raced_as_one(race, monkeypatch):
    from modelrace.engines import registry

    monkeypatch.setattr(type(registry.get("inductor")), "named_variants", {"cudagraphs": ("cpu",)})
    rows = race(f"{ZOO}:Plain", input_shape="2,4", engines="inductor+cudagraphs")
    row = rows["inductor+cudagraphs"]
    assert (row["status"], row["latency_p50_ms"]) == ("unsupported", None)
    assert "recorded no CUDA graph" in row["reason"]
