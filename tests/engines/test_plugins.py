"""Engines from other packages, which are raced and shipped with no change to modelrace."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import modelrace
from modelrace.spec.arrays import read_arrays
from support import QUICK, ROOT, declare_engines, finish_cli, predictions


def test_the_example_plugin_races_and_ships_once_it_is_installed(server, store, tmp_path):
    source = shutil.copytree(ROOT / "examples/engine_plugin", tmp_path / "source")
    install = ["pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target"]
    subprocess.run([sys.executable, "-m", "uv", *install, tmp_path / "site", source], check=True)
    variables = {"PYTHONPATH": str(tmp_path / "site"), "PREFECT_API_URL": server}
    arguments = ["run", "builtin:tcn", "--engines", "onnx-reference", "--threads", 1, *QUICK]
    rows = finish_cli(*arguments, "--store", store, **variables)
    (row,) = (row for row in rows if row["engine"] == "onnx-reference")
    assert (row["status"], row["threads"], row["parity_inputs"]) == ("ok", 1, 19)
    assert row["speedup"] > 0

    out, snapshot = tmp_path / "out", Path(row["snapshot_uri"])
    finish_cli("ship", "--engine", "onnx-reference", "--to", out, "--store", store, **variables)
    shutil.rmtree(tmp_path / "site")
    (result,) = predictions(out, snapshot / "inputs-2.npz")
    np.testing.assert_allclose(
        result["output"], read_arrays(snapshot / "outputs-2.npz")[0], atol=1e-5
    )
    assert "onnx==" in (out / "requirements.txt").read_text()


def test_a_plugin_that_owns_its_decode_loop_is_quantised_profiled_and_shipped(
    server, llama, store, tmp_path
):
    shutil.copytree(Path(__file__).with_name("own_loop"), tmp_path / "site/own_loop")
    declare_engines(tmp_path / "site", {"own-loop": "own_loop.engine:OwnLoop"})
    variables = {"PYTHONPATH": str(tmp_path / "site"), "PREFECT_API_URL": server}
    arguments = ["run", f"hf:{llama}", "--prompt", "the ferry", "--new-tokens", 5, "--profile"]
    arguments += ["--engines", "own-loop", "--precision", "fp32,int8", "--min-agreement", 0.5]
    rows = {
        r["contestant"]: r for r in finish_cli(*arguments, *QUICK, "--store", store, **variables)
    }
    own, int8 = rows["own-loop"], rows["own-loop-int8"]
    assert own["generated_text"] == rows["eager"]["generated_text"]
    assert 0 < own["ttft_ms"] < own["latency_p50_ms"]
    assert (int8["status"], int8["recipe"], int8["gate_measure"]) == ("ok", "weights", "perplexity")
    assert int8["max_abs_diff"] > 10 * own["max_abs_diff"]
    assert "whole generation" in set(modelrace.results(store, table="profiles").operator)

    out = tmp_path / "out"
    finish_cli("ship", "--engine", "own-loop-fp32", "--to", out, "--store", store, **variables)
    shutil.rmtree(tmp_path / "site")
    assert predictions(out, "the ferry") == [{"text": own["generated_text"]}]
