import numpy as np
import pytest
from safetensors.numpy import save_file

from modelrace import BadInput
from modelrace.spec.snapshot import EXAMPLE, TIMED
from support import OWN, ZOO, snapshot_of

LEFT, RIGHT = np.arange(24.0).reshape(6, 4), np.ones((6, 4), np.float32)


@pytest.mark.parametrize("form", ["named.npz", "unnamed.npz", "named.safetensors"])
def test_a_files_inputs_are_timed_and_checked_but_not_exported_from(tmp_path, form):
    path = tmp_path / form
    if form == "unnamed.npz":
        np.savez(path, LEFT, RIGHT)
    elif form == "named.npz":
        np.savez(path, right=RIGHT, left=LEFT)
    else:
        save_file({"right": RIGHT, "left": LEFT}, path)
    snapshot = snapshot_of(f"{ZOO}:Awkward", tmp_path, inputs=path)
    assert [spec.name for spec in snapshot.behaviour.inputs] == ["left", "right"]
    assert np.array_equal(snapshot.inputs(TIMED)[0], LEFT)
    assert not np.array_equal(snapshot.inputs(EXAMPLE)[0], LEFT)
    assert snapshot.behaviour.no_proof is None


def test_a_batch_size_deals_out_the_files_rows(tmp_path):
    np.savez(tmp_path / "x.npz", anything=LEFT)
    snapshot = snapshot_of(f"{ZOO}:Plain", tmp_path, inputs=tmp_path / "x.npz", batch_size=4)
    assert np.array_equal(snapshot.inputs(TIMED + 1)[0], LEFT[[4, 5, 0, 1]])


def test_a_stated_range_of_integers_is_kept_to(tmp_path):
    shapes = ["4,50:int64:7..9", "mask=4,50:bool", "left=4,2", "right=4,2"]
    snapshot = snapshot_of(f"{OWN}:Named", tmp_path, input_shape=shapes, args={"width": 2})
    ids, mask, *_ = snapshot.inputs(TIMED)
    assert (set(ids.flat), set(mask.flat)) == ({7, 8, 9}, {False, True})


def test_an_output_that_the_next_call_overwrites_is_copied(tmp_path):
    snapshot = snapshot_of(f"{OWN}:ReusesItsOutput", tmp_path, input_shape="2,3")
    assert all(np.array_equal(snapshot.inputs(n), snapshot.expected(n)) for n in range(6))


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        (f"{ZOO}:Awkward", {"input_shape": ["left=2,4", "rigth=2,4"]}, "Did you mean 'right'"),
        (f"{ZOO}:Awkward", {"input_shape": ["2,4", "left=2,4"]}, "both by position and by name"),
        (f"{OWN}:Named", {"input_shape": "1,2"}, "'width'.*--arg NAME=VALUE"),
        (f"{ZOO}:Plain", {"inputs": f"{ZOO}:raises"}, "gives no inputs: KeyError"),
        (f"{ZOO}:Plain", {"inputs": f"{OWN}:scene"}, "shape 1x8.*Check --inputs"),
        (f"{ZOO}:Plain", {"input_shape": "1,4", "sequence_length": 8}, "tokenised text"),
    ],
)
def test_inputs_that_dont_suit_the_model_are_refused(tmp_path, target, options, words):
    with pytest.raises(BadInput, match=words):
        snapshot_of(target, tmp_path, **options)
