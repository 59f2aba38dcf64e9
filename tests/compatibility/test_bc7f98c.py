"""What the release bc7f98c wrote, and what was written for it. Never change those files.

Its store has two runs: project/suite.yaml, and then `powers` with a second layer.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import modelrace
from modelrace.history.series import with_series
from modelrace.spec.arrays import read_arrays
from modelrace.store import artifacts
from modelrace.store.layout import Store
from modelrace.suite.load import load_suite
from support import QUICK, declare_engines, finish_cli, predictions, records

KEPT = Path(__file__).with_name("bc7f98c")
FIRST = min(KEPT.glob("store/races/*.json")).stem.rpartition("-")[0]
IMAGES = sorted(KEPT.glob("project/images/*/0.png"))


@pytest.fixture
def kept(store, monkeypatch):
    """A copy of the store, on a host with the CPU that raced it."""
    shutil.copytree(KEPT / "store", store)
    cpu = modelrace.results(store).cpu_model[0]
    for module in ("benchmark", "rematch"):
        monkeypatch.setattr(f"modelrace.pipeline.{module}.cpu_model", lambda: cpu)
    yield store
    for file in KEPT.glob("store/races/*.json"):
        assert (store / "races" / file.name).read_bytes() == file.read_bytes()


@pytest.fixture
def shipped(kept, tmp_path):
    def ship(model, engine="openvino"):
        return modelrace.ship(tmp_path / "out", run=FIRST, model=model, engine=engine, store=kept)

    return ship


def test_its_runs_are_reported(cli, kept):
    code, out, _ = cli("report", FIRST, "--format", "markdown", "--store", kept)
    assert code == 0 and out.count("erdict") == 5
    assert all(words in out for words in ("top-1", "classified/s", "tokens/s"))


@pytest.mark.parametrize("engine", ["openvino", "eager"])
def test_its_image_model_ships_and_answers_as_the_folder_that_it_shipped(shipped, engine):
    folder = shipped("colours", engine)
    old, new = (
        json.loads((each / "manifest.json").read_text()) for each in (KEPT / "shipped", folder)
    )
    assert set(old) <= set(new)
    for key in ("format_version", "inputs", "outputs", "takes", "preprocessing", "labels", "batch"):
        assert new[key] == old[key]
    for before, now in zip(
        predictions(KEPT / "shipped", *IMAGES), predictions(folder, *IMAGES), strict=True
    ):
        assert (now["label"], now["score"]) == (
            before["label"],
            pytest.approx(before["score"], abs=1e-5),
        )


def test_its_text_classifier_ships(shipped):
    (result,) = predictions(shipped("classifier"), "the ferry")
    assert (result["label"], result["score"]) == ("fall", pytest.approx(0.31787, abs=1e-4))


def test_its_generator_ships(shipped, kept):
    (text,) = set(modelrace.results(kept).generated_text.dropna())
    assert predictions(shipped("generator"), "the ferry") == [{"text": text}]


def test_its_model_with_nested_arguments_ships(shipped, kept):
    uri = modelrace.results(kept, run=FIRST).query("model == 'powers'").snapshot_uri.iloc[0]
    snapshot = artifacts.locate(Store.at(kept), uri)
    (result,) = predictions(shipped("powers", "eager"), snapshot / "inputs-2.npz")
    np.testing.assert_allclose(
        result["output"], read_arrays(snapshot / "outputs-2.npz")[0], atol=1e-5
    )


def test_its_runs_are_compared_in_a_rematch(server, kept):
    found = modelrace.compare(budget=0.1, store=kept)
    assert set(found.baseline_run_id) == {FIRST}
    assert "regression" in set(found.query("measure == 'size'").outcome)
    rematches = modelrace.results(kept, table="rematches")
    assert len(rematches) == 2 and rematches.problem.isna().all()
    assert (rematches.latency_ratio > 0).all()


def test_its_suite_runs_and_meets_its_baselines_with_the_same_models(server, kept):
    suite = load_suite(KEPT / "project/suite.yaml", {"engines": "eager", "runs": 4})
    new = records(modelrace.run(suite, store=kept))
    old = records(modelrace.results(kept, run=FIRST).query("engine == 'eager'"))
    same = """model status task input_shapes code_digest data_digest scoring score input_tokens
        generated_text params macs parity_inputs sequence_length""".split()  # noqa: SIM905
    assert [[row[key] for key in same] for row in new] == [
        [row[key] for key in same] for row in old
    ]
    assert {row["series"] for row in with_series(new)} == {
        row["series"] for row in with_series(old)
    }


def test_its_example_plugin_still_races(server, store, tmp_path):
    site = shutil.copytree(KEPT / "plugin", tmp_path / "site")
    declare_engines(site, {"onnx-reference": "onnx_reference_engine:OnnxReference"})
    arguments = ["builtin:tcn", "--engines", "onnx-reference", "--threads", 1, "--store", store]
    rows = finish_cli("run", *arguments, *QUICK, PYTHONPATH=str(site), PREFECT_API_URL=server)
    assert {row["engine"]: row["status"] for row in rows} == {"eager": "ok", "onnx-reference": "ok"}
