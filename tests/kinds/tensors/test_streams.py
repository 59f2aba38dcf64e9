"""Models with a state that feeds back, and axes other than the first."""

import inspect

import numpy as np
import pytest
import torch

from encoders import load_shipped
from streaming_models import Counter, Gru
from support import ship, snapshot_of, statuses

FILE = inspect.getfile(Gru)
SHAPES = ["x=1,4,3", "h=2,1,8"]


def test_a_gru_races_with_a_dynamic_batch_and_is_shipped_with_its_state(race, store, cli):
    options = {"input_shape": SHAPES, "dynamic": "batch,h:1", "state": "hidden=h"}
    rows = race(f"{FILE}:Gru", engines="torchscript,openvino,onnxruntime", **options)
    assert set(statuses(rows).values()) == {"ok"} and rows["eager"]["dynamic"] == "batch=1..8"
    assert "steps of a stream 1,000" in rows["openvino"]["evidence"]
    model, frames = load_shipped(ship(cli, store, "onnxruntime")), torch.randn(5, 12, 3)
    whole = Gru()(frames, torch.zeros(2, 5, 8))["y"].detach().numpy()
    for _ in range(2):
        steps = model.predict([frame.numpy() for frame in frames.split(4, 1)])
        assert np.allclose(np.concatenate([step["y"] for step in steps], 1), whole, atol=1e-5)
        model.reset()


def test_an_error_that_builds_up_over_500_steps_is_a_mismatch(race, tmp_path):
    example = torch.ones(1, 16), torch.ones(1, 16)
    for name, leak in (("leaky", 4e-7), ("sound", 0.0)):
        torch.jit.trace(Counter(leak), example).save(tmp_path / f"{name}.pt")
    options = {"input_shape": ["1,16", "1,16:float32:0..9"], "engines": "eager"}
    options["artifact"] = [tmp_path / "leaky.pt", tmp_path / "sound.pt"]
    assert set(statuses(race(f"{FILE}:Counter", **options)).values()) == {"ok"}
    rows = race(f"{FILE}:Counter", state="1=total", **options)
    leaky = rows["torchscript:leaky.pt"]
    assert (leaky["status"], rows["torchscript:sound.pt"]["status"]) == ("mismatch", "ok")
    assert 400 < int(leaky["reason"].split("at step ")[1].split()[0]) < 700


def test_a_chaotic_stream_is_judged_only_while_eager_is_steady(tmp_path):
    snapshot = snapshot_of(f"{FILE}:Chaos", tmp_path, input_shape=["1,8"] * 2, state="0=1")
    assert "rounding alone changes eager's answer" in snapshot.behaviour.left_out[-1]


@pytest.mark.parametrize(
    ("dynamic", "places"),
    [
        ("batch", [((0, 0), (1, 1))]),
        ("x:0=1..3,h:1", [((0, 0), (1, 1))]),
        ("batch,x:1", [((0, 0), (1, 1)), ((0, 1),)]),
    ],
)
def test_the_batch_of_a_state_is_found_and_tied(dynamic, places, tmp_path):
    snapshot = snapshot_of(f"{FILE}:Gru", tmp_path, input_shape=SHAPES, dynamic=dynamic)
    assert [axis.places for axis in snapshot.behaviour.axes] == places


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"state": "y=h"}, "must keep its shape"),
        ({"state": "hiden=h"}, "hidden"),
        ({"state": "h"}, "OUTPUT=INPUT"),
        ({"dynamic": "h:1"}, "name that too"),
        ({"dynamic": "h:3"}, "has the shape"),
        ({"dynamic": "z:0"}, "Unknown input"),
    ],
)
def test_a_wrong_state_or_axis_is_refused(options, said, tmp_path):
    from modelrace.errors import BadInput

    with pytest.raises(BadInput, match=said):
        snapshot_of(f"{FILE}:Gru", tmp_path, input_shape=SHAPES, **options)
