import shutil

import numpy as np
import onnx
import pytest

from modelrace import BadInput
from modelrace.report.verdict import verdict
from support import EDGES, OWN, statuses, write_points

CORNERS = f"{OWN}:Corners"
INT8 = {"engines": "openvino,executorch,onnxruntime", "precision": "int8"}


def quantized(rows):
    found = [row for name, row in rows.items() if name != "eager"]
    assert found
    return found


def test_each_engine_is_calibrated_on_the_other_split_and_gated(race, tmp_path):
    data = write_points(tmp_path / "points")
    for row in quantized(race(CORNERS, data=data / "val.npz", batch_size=4, **INT8)):
        assert (row["status"], row["recipe"], row["weight_dtype"]) == ("ok", "static", "int8")
        assert row["calibration"] == "60 samples of train.npz, none of them scored"
        assert (row["accuracy"], row["gate"], row["gate_measure"]) == (1, "not proven", "score")
        assert row["rank"]
        assert row["max_abs_diff"] > 1e-4
    for row in quantized(race(CORNERS, data=data, batch_size=4, gate=0.9, **INT8)):
        assert (row["gate"], row["gate_limit"]) == ("passed", 0.9)
        assert row["calibration"] == "60 samples of points/train.npz, none of them scored"


def test_a_ruined_quantisation_is_refused_with_both_scores(race, tmp_path):
    data, wrong = write_points(tmp_path / "points"), write_points(tmp_path / "wrong", scale=1e4)
    for row in quantized(race(CORNERS, data=data, calibration=wrong, **INT8)):
        assert (row["status"], row["gate"], row["latency_p50_ms"]) == ("mismatch", "failed", None)
        assert f"it scores {row['accuracy']:.2%} against eager's 100.00%" in row["reason"]


def test_a_more_careful_recipe_follows_one_that_does_badly(race, tmp_path):
    data = write_points(tmp_path / "points", [("test", 80)], nuisance=1e5) / "test.npz"
    for row in quantized(race(CORNERS, data=data, **INT8)):
        assert row["status"] == "ok"
        assert row["recipe"] in ("mixed", "weights")
    rows = race(CORNERS, data=data, recipes="static", **INT8 | {"engines": "openvino,onnxruntime"})
    assert rows["openvino-int8"]["calibration"] == "80 samples of test.npz, all of them also scored"
    assert {(row["status"], row["artifact_cached"]) for row in quantized(rows)} == {
        ("mismatch", True)
    }


def test_without_data_it_is_timed_and_never_recommended(race):
    rows = race("builtin:tcn", dynamic="batch", **INT8)
    for row in quantized(rows):
        assert (row["status"], row["rank"], row["gate"]) == ("ok", None, None)
        assert (row["unranked"], row["calibration"]) == (
            "not checked for accuracy",
            "generated inputs",
        )
    assert "stay on eager" in verdict(list(rows.values()))
    strict = race(
        "builtin:tcn",
        dynamic="batch",
        tolerances={"int8": 1e-5},
        **INT8 | {"engines": "onnxruntime"},
    )
    assert strict["onnxruntime-int8"]["status"] == "mismatch"


def test_calibration_data_of_another_shape_is_bad_input(race, tmp_path):
    np.savez(tmp_path / "other.npz", x=np.ones((4, 5), "f4"))
    with pytest.raises(BadInput, match="unlike the scored samples"):
        race(
            CORNERS,
            data=write_points(tmp_path / "points"),
            calibration=tmp_path / "other.npz",
            **INT8,
        )


def test_a_generator_gets_int8_weights_and_is_gated_on_built_in_text(race, gpt2):
    rows = race(f"hf:{gpt2}", prompt_length=8, new_tokens=8, **INT8)
    assert set(statuses(rows).values()) == {"ok"}
    for row in quantized(rows):
        assert (row["gate_measure"], row["calibration"]) == ("perplexity", None)
        assert row["weight_dtype"] in ("int8", "uint8")
        assert row["agreement"] > 0.7 and row["gate_value"] == pytest.approx(1, abs=0.01)


def test_a_generator_whose_head_suffers_keeps_it_in_float(race, gpt2, tmp_path):
    """As in the real GPT-2, one huge dimension of the embeddings takes up int8's whole range."""
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(gpt2)
    model.lm_head.weight.data[:, 0] = 100
    model.transformer.ln_f.weight.data[0] = 0
    model.transformer.wpe.weight.data[:, 0] = -100
    model.save_pretrained(shutil.copytree(gpt2, tmp_path / "outlier"))
    options = {"engines": "openvino", "precision": "int8", "min_agreement": 0.7}
    (row,) = quantized(race(f"hf:{tmp_path}/outlier", prompt_length=8, new_tokens=8, **options))
    assert (row["status"], row["recipe"]) == ("ok", "mixed")


def test_weights_get_seven_bits_where_sums_would_saturate(race, tmp_path, monkeypatch):
    """With 8 bits and no VNNI, the cosine is 0.964 on OpenVINO and 0.984 on ONNX Runtime."""
    np.savez(tmp_path / "set.npz", x=np.random.default_rng(0).standard_normal((60, 8), np.float32))
    options = INT8 | {"data": tmp_path / "set.npz", "recipes": "static"}

    def largest_weight(row):
        weights = onnx.load(f"{row['artifact_uri']}/model.onnx").graph.initializer
        arrays = [onnx.numpy_helper.to_array(weight) for weight in weights]
        return max(np.abs(array).max() for array in arrays if array.dtype == np.int8)

    monkeypatch.setattr("modelrace.pipeline.quantize.int8_saturates", lambda: True)
    rows = race(f"{EDGES}:Embedder", **options | {"engines": "openvino,onnxruntime"})
    for row in quantized(rows):
        assert row["gate_value"] > 0.995
        assert "7 bits" in row["recipe_notes"]
    assert largest_weight(rows["onnxruntime-int8"]) == 64
    monkeypatch.setattr("modelrace.pipeline.quantize.int8_saturates", lambda: False)
    row = race(f"{EDGES}:Embedder", **options | {"engines": "onnxruntime"})["onnxruntime-int8"]
    assert (largest_weight(row), row["artifact_cached"]) == (127, False)


def test_executorch_runs_quantised_operators_that_xnnpack_doesnt_take(race):
    options = INT8 | {"engines": "executorch", "input_shape": "1,16"}
    (row,) = quantized(race(f"{OWN}:SevenAxes", **options))
    assert (row["status"], row["weight_dtype"], row["delegated_share"] < 1) == ("ok", "int8", True)
