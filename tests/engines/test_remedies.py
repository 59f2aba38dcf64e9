"""Faults of the real exporters and runtimes: each is caught, and repaired where it can be."""

import json

import numpy as np
import pytest
import torch

import modelrace
from edge_models import PixelsAndScores
from support import EDGES, ROOT, predictions, statuses, write_points

VOICE = ROOT / "examples/voice_activity.py"


def test_a_dropped_epsilon_is_repaired_explained_and_shipped(race_on_server, cli, store, tmp_path):
    rows = race_on_server(f"{VOICE}:VoiceActivity", input_shape="1,8,64", engines="onnxruntime")
    row = rows["onnxruntime"]
    assert (row["status"], row["remedy"]) == ("ok", "the exporter's optimiser off")
    assert row["latency_p50_ms"]
    assert "on the 'frames all zeros' input" in row["repaired_fault"]

    first = json.loads(cli("explain", "--engine", "onnxruntime", "--store", store, "--json")[1])[0]
    assert (first["module"], first["operator"]) == ("loudness", "add")
    file, line = first["source"].split(":")
    assert file.endswith(VOICE.name)
    assert "1e-10" in VOICE.read_text().splitlines()[int(line) - 1]
    cli("report", "--store", store, "--to", tmp_path / "report.html")
    assert "add in loudness is wrong" in (tmp_path / "report.html").read_text()

    folder = modelrace.ship(tmp_path / "shipped", engine="onnxruntime", store=store)
    np.save(tmp_path / "silence.npy", np.zeros((1, 8, 64), np.float32))
    (answer,) = predictions(folder, tmp_path / "silence.npy")
    assert "nan" not in json.dumps(answer).lower()
    assert json.loads((folder / "manifest.json").read_text())["proof"]["remedy"] == row["remedy"]


def test_attention_under_left_padding_is_repaired(race):
    shapes = ["ids=1,9:int64", "mask=1,9:int64"]
    rows = race(f"{EDGES}:LeftPadded", input_shape=shapes, engines="openvino,onnxruntime")
    for row in (rows["openvino"], rows["onnxruntime"]):
        assert row["status"] == "ok"
        assert "attention" in row["remedy"]
        assert "mask[:, :3] all 0" in row["repaired_fault"]


def test_a_timestamp_cut_to_32_bits_is_caught_and_explained(race, cli, store):
    row = race(f"{EDGES}:Weekday", input_shape="1,4:int64", engines="openvino")["openvino"]
    assert row["status"] == "mismatch"
    assert "'millis beyond 32 bits'" in row["reason"]
    assert "ok with --input-shape 1,4:int64:-2147483648..2147483647" in row["reason"]
    code, out, _ = cli("explain", "--engine", "openvino", "--store", store)
    assert code == 0
    assert "in the model's own forward is wrong" in out


def test_an_encoder_whose_fast_path_differs_on_padding_is_caught(race):
    row = race(f"{EDGES}:FastPath", input_shape="1,6,8", engines="openvino")["openvino"]
    assert row["status"] == "mismatch"
    assert "'x[:, 4:] all zeros'" in row["reason"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_doubled_scores_beside_pixels_are_caught_and_traced_to_their_module(
    race, cli, store, tmp_path
):
    files = [tmp_path / "right.onnx", tmp_path / "doubled.onnx"]
    for factor, file in enumerate(files, 1):
        torch.onnx.export(PixelsAndScores(factor), (torch.ones(1, 2, 12),), file, dynamo=False)
    rows = race(f"{EDGES}:PixelsAndScores", input_shape="1,2,12", engines="eager", artifact=files)
    assert [*statuses(rows).values()] == ["ok", "ok", "mismatch"]
    assert "that channel's scale" in rows["onnxruntime:doubled.onnx"]["reason"]
    out = cli("explain", "--engine", "onnxruntime:doubled.onnx", "--store", store)[1]
    assert "mul in confidence is wrong" in out
    out = cli("explain", "--engine", "onnxruntime:right.onnx", "--store", store)[1]
    assert "no part is wrong on its own" in out
    assert cli("explain", "--engine", "eager", "--store", store)[0] != 0


@pytest.mark.parametrize("engine", ["openvino", "onnxruntime", "executorch"])
def test_the_layer_that_int8_ruins_is_ranked_first_and_can_be_left_in_float(
    race, cli, store, tmp_path, monkeypatch, engine
):
    # Or a more careful recipe would get there first.
    monkeypatch.setattr("modelrace.pipeline.quantize.offered_recipes", lambda *_: ["static"])
    data = write_points(tmp_path / "points")
    rows = race(f"{EDGES}:OutlierInTheMiddle", data=data, precision="int8", engines=engine)
    row = rows[f"{engine}-int8"]
    assert (row["status"], row["remedy"]) == ("ok", "second left in float"), row["reason"]
    assert "against eager's" in row["repaired_fault"]
    blames = json.loads(cli("explain", "--engine", engine, "--store", store, "--json")[1])
    assert blames[0]["module"] == "second"
    assert len(blames) == 4


def test_features_without_labels_are_gated_on_cosine(race, tmp_path):
    np.savez(tmp_path / "set.npz", x=np.random.default_rng(0).standard_normal((60, 8), np.float32))
    options = {"data": tmp_path / "set.npz", "precision": "int8", "engines": "onnxruntime"}
    row = race(f"{EDGES}:Embedder", **options)["onnxruntime-int8"]
    assert (row["status"], row["gate_measure"]) == ("ok", "cosine")
    assert 0.999 < row["gate_value"] < 1
