import pytest

from modelrace import BadInput
from support import OWN, ZOO, snapshot_of, statuses


def test_every_engine_is_proved_at_the_bounds_and_between(race):
    rows = race("builtin:tcn", dynamic="batch=1..32,sequence")
    assert set(statuses(rows).values()) == {"ok"}
    for row in rows.values():
        assert (row["dynamic"], row["input_shapes"]) == (
            "batch=1..32,sequence=2..20",
            "[[1, 10, 5]]",
        )
        assert "noise 5, other sizes 5" in row["evidence"]


def test_an_export_that_froze_the_batch_is_never_ok(race):
    options = {"input_shape": "2,4", "engines": "torchscript,onnxruntime"}
    rows = race(f"{OWN}:LoopsOverTheBatch", **options, dynamic="batch")
    assert statuses(rows) == {
        "eager": "ok",
        "torchscript": "mismatch",
        "onnxruntime": "unsupported",
    }
    assert "'batch 1'" in rows["torchscript"]["reason"]


def test_the_axes_are_found_and_key_the_export(tmp_path):
    from support import ROOT

    spotter = f"{ROOT}/examples/keyword_spotter.py:build"
    static, ranged = (
        snapshot_of(spotter, tmp_path, input_shape="1,40,100", dynamic=axes)
        for axes in (None, "sequence,batch")
    )
    assert [axis.places for axis in ranged.behaviour.axes] == [((0, 2),), ((0, 0),)]
    assert (ranged.inputs(0)[0].shape, ranged.total) == ((2, 40, 100), static.total)
    assert ranged.fingerprint != static.fingerprint


@pytest.mark.parametrize(
    ("axes", "words"), [("sequence", "no sequence axis"), ("batch=4..8", "outside --dynamic")]
)
def test_an_axis_that_cannot_be_is_refused(tmp_path, axes, words):
    with pytest.raises(BadInput, match=words):
        snapshot_of(f"{ZOO}:Plain", tmp_path, input_shape="2,4", dynamic=axes)
