"""Each kind of model ends as ok with right answers, or is refused with the cause."""

from pathlib import Path

import numpy as np
import pytest

import modelrace
from modelrace.spec.arrays import read_arrays
from support import OWN, ZOO, snapshot_of, statuses

ALL_OK = dict.fromkeys(["eager", "torchscript", "executorch", "openvino", "onnxruntime"], "ok")
TORCH_EXPORT_REFUSES = dict.fromkeys(["executorch", "onnxruntime"], "unsupported")


@pytest.fixture
def zoo(race):
    return lambda name, **options: race(f"{ZOO}:{name}", **{"input_shape": "2,4", **options})


def test_engines_that_keep_both_sides_of_a_branch_are_ok(zoo):
    rows = zoo("BranchesOnSign")
    assert statuses(rows) == ALL_OK | TORCH_EXPORT_REFUSES
    assert rows["torchscript"]["export_method"] == rows["openvino"]["export_method"] == "script"
    assert "branch" in rows["executorch"]["reason"]


@pytest.mark.parametrize(
    ("model", "status"),
    [("BranchesAndCannotBeScripted", "mismatch"), ("BranchesRarely", "unsupported")],
)
def test_a_frozen_branch_is_never_ok_even_if_no_probe_takes_it(zoo, model, status):
    rows = zoo(model)
    for engine in ("torchscript", "openvino"):
        assert rows[engine]["status"] == status
        assert "froze a branch" in rows[engine]["reason"]
        assert "zoo.py, line" in rows[engine]["reason"]
        assert rows[engine]["latency_p50_ms"] is rows[engine]["rank"] is None
    assert (rows["eager"]["status"], rows["executorch"]["status"]) == ("ok", "unsupported")


def test_openvino_keeps_a_rare_branch_of_a_scriptable_model(zoo):
    import openvino

    row = zoo("BranchesRarelyButScripts", engines="openvino")["openvino"]
    assert row["status"] == "ok"
    model = openvino.compile_model(Path(row["artifact_uri"]) / "model.xml", "CPU")
    below, above = (model(np.full((2, 4), x, np.float32))[0] for x in (0.9e6, 1.1e6))
    assert (below * above < 0).all()


def test_a_branch_taken_through_an_exception_is_never_ok(zoo):
    rows = zoo("BranchesByCatching")
    assert statuses(rows) == dict.fromkeys(ALL_OK, "unsupported") | {"eager": "ok"}
    assert "catching an operator's error (zoo.py, line" in rows["openvino"]["reason"]
    assert zoo("Factorises", engines="torchscript")["torchscript"]["status"] == "ok"


def test_a_number_is_an_output_like_any_other(zoo):
    rows = statuses(zoo("ReturnsANumber"))
    assert rows["torchscript"] == "ok"
    assert set(rows.values()) <= {"ok", "unsupported"}


def test_a_scripted_part_is_named_where_it_is_the_obstacle(zoo):
    rows = zoo("partly_scripted")
    assert statuses(rows) == ALL_OK | TORCH_EXPORT_REFUSES
    assert "scripted" in rows["executorch"]["reason"]


def test_a_branch_written_with_cond_survives_torch_export(zoo):
    rows = zoo("BranchesWithCond", engines="executorch,onnxruntime")
    assert statuses(rows) == {"eager": "ok", "executorch": "ok", "onnxruntime": "ok"}
    assert rows["eager"]["macs"] is None
    assert rows["eager"]["uncounted_ops"]


def test_thousands_of_modules_fit_through_prefect(race_on_server):
    assert (
        race_on_server(f"{ZOO}:deep", input_shape="2,4", engines="eager")["eager"]["status"] == "ok"
    )


def test_eager_is_eager_even_if_the_factory_compiles(zoo):
    assert zoo("compiled", engines="eager")["eager"]["status"] == "ok"


def test_a_cast_to_fp32_is_recorded(zoo):
    row = zoo("in_half_precision", engines="eager")["eager"]
    assert (row["status"], row["weight_dtype"], row["cast_from"]) == ("ok", "fp32", "fp16")


def test_several_inputs_nested_outputs_mutation_and_tied_weights(zoo):
    rows = zoo("Awkward", input_shape=["2,4", "2,4"], runs=200)
    assert statuses(rows) == ALL_OK
    assert rows["torchscript"]["export_method"] == "trace"
    assert rows["eager"]["params"] == 12 + 3 + 3


def test_a_recurrent_model_has_macs_and_nested_outputs(zoo):
    rows = zoo("Recurrent", input_shape="5,1,4", engines="torchscript,openvino")
    assert set(statuses(rows).values()) == {"ok"}
    assert rows["eager"]["macs"] == 5 * 4 * 3 * (4 + 3)


def test_every_output_is_checked_and_the_tolerance_can_be_set(zoo):
    row = zoo("WrongSecondOutputWhenTraced", engines="torchscript")["torchscript"]
    assert row["status"] == "mismatch"
    assert "output 1" in row["reason"]
    assert row["max_rel_diff"] == pytest.approx(0.01, rel=1e-3)
    assert row["max_abs_diff"] > row["mean_abs_diff"] > 0
    rows = zoo("WrongSecondOutputWhenTraced", engines="torchscript", tolerance=0.02)
    assert rows["torchscript"]["status"] == "ok"


def test_probes_keep_to_where_the_model_is_defined(zoo):
    rows = zoo("TakesLogarithm", engines="openvino")
    assert set(statuses(rows).values()) == {"ok"}
    outputs = list(Path(rows["eager"]["snapshot_uri"]).glob("outputs-*.npz"))
    assert len(outputs) > 6
    assert all(np.isfinite(read_arrays(file)[0]).all() for file in outputs)


def test_a_random_model_is_named_as_such(zoo):
    rows = zoo("Random")
    assert set(statuses(rows).values()) == {"unsupported"}
    assert "is random in eval mode" in rows["eager"]["reason"]


@pytest.mark.parametrize(
    ("model", "named"),
    [("DropsOutInEval", "random"), ("Accumulates", "stateful"), ("RemembersLastInput", "stateful")],
)
def test_randomness_and_state_are_told_apart(tmp_path, model, named):
    behaviour = snapshot_of(f"{OWN}:{model}", tmp_path, input_shape="2,4").behaviour
    assert behaviour.unsteady.split()[0] == named


def test_named_integer_and_like_shaped_inputs_never_swap_places(race):
    shapes = ["mask=2,6:int64", "right=2,4", "ids=2,6:int64", "left=2,4"]
    rows = race(f"{OWN}:Named", input_shape=shapes, args={"width": 4})
    assert statuses(rows) == ALL_OK
    ids = read_arrays(Path(rows["eager"]["snapshot_uri"]) / "inputs-1.npz")[0]
    assert 1 < ids.max() < 50


def test_a_dict_of_tensors_and_a_constant_as_arguments(race):
    assert statuses(race(f"{OWN}:TakesADict", inputs=f"{OWN}:dict_inputs")) == ALL_OK


def test_weight_norm_views_channels_last_and_a_device_taken_from_the_input(race):
    rows = race(f"{OWN}:Habits", inputs=f"{OWN}:channels_last_input")
    assert statuses(rows) == ALL_OK


def test_each_batch_size_of_an_lstm_gets_its_own_export(server, store):
    options = {"input_shape": "1,5,4", "batch_size": [1, 3], "runs": 4, "warmup": 1}
    rows = modelrace.run(f"{OWN}:SqueezingLstm", store=store, **options)
    assert set(rows.status) == {"ok"}
    assert rows.artifact_uri.nunique() == 10


def test_a_detector_on_noise_proves_nothing_until_it_gets_real_inputs(race):
    row = race(f"{OWN}:Detector", input_shape="1,8", engines="torchscript")["torchscript"]
    assert row["status"] == "unsupported"
    assert "output['boxes'] is empty" in row["reason"]
    assert "--inputs or --data" in row["reason"]
    row = race(f"{OWN}:Detector", inputs=f"{OWN}:scene", engines="torchscript")["torchscript"]
    assert (row["status"], row["parity_inputs"] >= 4) == ("ok", True)


def test_two_models_that_differ_in_one_argument_share_no_export(server, store):
    models = [
        {"target": f"{OWN}:Scaled", "name": f"x{factor}", "args": {"factor": factor}}
        for factor in (2, 3)
    ]
    suite = modelrace.Suite(models=models, input_shape="2,4", engines="torchscript", runs=4)
    rows = modelrace.run(suite, store=store, warmup=1)
    assert (set(rows.status), rows.artifact_uri.nunique()) == ({"ok"}, 4)


def test_a_constant_output_proves_nothing(zoo):
    rows = zoo("Constant", engines="openvino")
    assert statuses(rows) == {"eager": "ok", "openvino": "unsupported"}
    assert "prove nothing" in rows["openvino"]["reason"]


@pytest.mark.parametrize(
    ("model", "words"),
    [("SegfaultsWhenTraced", "SIGSEGV"), ("ExitsWhenTraced", "exited with code 0")],
)
def test_an_export_that_dies_is_a_failed_row_with_a_log(zoo, store, model, words):
    rows = zoo(model, engines="torchscript")
    assert statuses(rows) == {"eager": "ok", "torchscript": "failed"}
    assert words in rows["torchscript"]["reason"]
    assert "misbehave" in Path(rows["torchscript"]["log_uri"]).read_text()
    assert not list((store / "artifacts/torchscript").glob("[!.]*"))


def test_a_model_that_dies_while_being_built_fails_every_row(zoo):
    rows = zoo("crashes")
    assert {row["reason"] for row in rows.values()} == {"prepare: the process exited with code 3"}
    assert statuses(rows) == dict.fromkeys(ALL_OK, "failed")
