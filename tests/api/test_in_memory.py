import importlib
import pickle
import sys
import threading

import cloudpickle
import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

import modelrace
from modelrace import BadInput
from support import without_prefect

OWN = """
from pathlib import Path

import torch

SIGN = 1


class Corners(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.eye(3))

    def forward(self, x):
        return SIGN * x @ self.weight


class FromFiles(torch.utils.data.Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return torch.eye(3)[index % 3], int(Path("labels.txt").read_text()[index])
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A module of the user's, which only this process can import."""
    (tmp_path / "library").mkdir()
    (file := tmp_path / "library/own_in_memory.py").write_text(OWN)
    (tmp_path / "labels.txt").write_text("012000")
    monkeypatch.syspath_prepend(file.parent)
    monkeypatch.chdir(tmp_path)
    yield importlib.import_module("own_in_memory")
    del sys.modules["own_in_memory"]


def test_what_races_is_the_code_and_the_weights_in_memory(own, race):
    model, options = own.Corners(), {"engines": "torchscript", "data": own.FromFiles()}
    assert [row["accuracy"] for row in race(model, **options).values()] == [4 / 6] * 2
    own.SIGN = -1  # its file still says 1, and the first export is in the cache
    assert {row["accuracy"] for row in race(model, **options).values()} == {2 / 6}
    with torch.no_grad():
        model.weight.neg_()
    assert {row["accuracy"] for row in race(model, **options).values()} == {4 / 6}
    assert "own_in_memory" not in cloudpickle.list_registry_pickle_by_value()


def test_the_callers_module_is_left_as_it_was(race):
    model = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4)).double()
    before, random_state = pickle.dumps(model.state_dict()), torch.get_rng_state()
    examples = (torch.full((2, 4), float(value)) for value in range(3))
    (row,) = race(model, inputs=examples, engines="eager").values()
    assert (row["status"], row["model"], row["cast_from"]) == ("ok", "Sequential", "fp64")
    assert model.training
    torch.testing.assert_close(model.state_dict(), pickle.loads(before), rtol=0, atol=0)
    assert torch.equal(torch.get_rng_state(), random_state)


def test_a_dataframe_is_data_and_the_result_shows_as_the_race(own, store):
    table = pd.DataFrame(np.eye(3), columns=[*"abc"]).assign(label=[0, 1, 0])
    with without_prefect():
        options = {"engines": "eager", "runs": 4, "name": "<b>net", "store": store}
        rows = modelrace.run(own.Corners(), data=table, **options)
    assert type(rows) is pd.DataFrame
    assert list(rows.accuracy) == [2 / 3]
    assert "erdict" in rows._repr_html_()
    assert "<b>" not in rows._repr_html_()
    assert pickle.loads(pickle.dumps(rows)).equals(rows)
    rows["mine"] = 1
    assert "mine" in rows._repr_html_()


def test_beside_data_the_inputs_give_the_shape(own, race):
    options = {"inputs": {"x": torch.zeros(2, 3)}, "data": own.FromFiles(), "engines": "eager"}
    (row,) = race(own.Corners(), **options).values()
    assert (row["batch_size"], row["accuracy"]) == (2, 4 / 6)


def locked():
    model = nn.Linear(1, 1)
    model.lock = threading.Lock()
    return model


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        (nn.Linear, {}, "not the class Linear"),
        (3, {}, "of type int"),
        (locked(), {"input_shape": "1,1"}, "model can't be sent.*lock"),
        (nn.Linear(1, 1), {"data": (n for n in ())}, "data can't be sent.*generator"),
        (nn.Linear(1, 1), {"inputs": torch.utils.data.DataLoader([1])}, "DataLoader as data"),
    ],
)
def test_what_cant_be_raced_is_named(race, target, options, words):
    with pytest.raises(BadInput, match=words):
        race(target, **options)
