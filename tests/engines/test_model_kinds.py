"""Each kind of model ends as ok with right answers, or is refused with the cause."""

from pathlib import Path

import numpy as np
import pytest

from modelrace.models.snapshot import read_arrays
from support import ZOO, statuses

ALL_OK = dict.fromkeys(["eager", "torchscript", "executorch", "openvino"], "ok")


@pytest.fixture
def zoo(race):
    return lambda name, **options: race(f"{ZOO}:{name}", **{"input_shape": "2,4", **options})


def test_engines_that_keep_both_sides_of_a_branch_are_ok(zoo):
    rows = zoo("BranchesOnSign")
    assert statuses(rows) == ALL_OK | {"executorch": "unsupported"}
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
    assert statuses(rows) == ALL_OK | {"executorch": "unsupported"}
    assert "scripted" in rows["executorch"]["reason"]


def test_a_branch_written_with_cond_runs_on_executorch(zoo):
    rows = zoo("BranchesWithCond", engines="executorch")
    assert statuses(rows) == {"eager": "ok", "executorch": "ok"}
    assert rows["eager"]["macs"] is None
    assert rows["eager"]["uncounted_ops"]


def test_thousands_of_modules_fit_through_prefect(zoo):
    assert zoo("deep", engines="eager")["eager"]["status"] == "ok"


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
    assert len(outputs) == 6
    assert all(np.isfinite(read_arrays(file)[0]).all() for file in outputs)


def test_a_random_model_is_named_as_such(zoo):
    rows = zoo("Random")
    assert set(statuses(rows).values()) == {"unsupported"}
    assert "random or stateful" in rows["eager"]["reason"]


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
