import json

import pytest

import modelrace
from modelrace.selection import standings
from support import QUICK, without_prefect, write_points

MODELS = """
import time

import torch


class Corners(torch.nn.Module):
    def __init__(self, classes, sleep_s):
        super().__init__()
        self.register_buffer("seen", torch.eye(8)[:, :3] * (torch.arange(3) < classes))
        self.sleep_s = sleep_s

    def forward(self, x):
        time.sleep(self.sleep_s)
        return x @ self.seen
"""
SUITE = """
engines: [eager]
data: points/val.npz
input_shape: [1, 8]
models:
  - {target: "corners.py:Corners", name: quick, args: {classes: 1, sleep_s: 0.002}}
  - {target: "corners.py:Corners", name: right, args: {classes: 3, sleep_s: 0.04}}
"""


@pytest.fixture
def suite(tmp_path):
    write_points(tmp_path / "points")
    (tmp_path / "corners.py").write_text(MODELS)
    (tmp_path / "suite.yaml").write_text(SUITE)
    return tmp_path / "suite.yaml"


def test_a_suite_ends_with_a_choice_that_can_be_limited_rematched_and_shipped(
    suite, store, cli, tmp_path, monkeypatch
):
    with without_prefect():
        code, out, err = cli("run", suite, *QUICK, "--store", store)
    assert code == 0, err
    assert "quick on eager" in out.strip().splitlines()[-1]

    plot, folder = tmp_path / "frontier.png", tmp_path / "deploy"
    options = ["--min-accuracy", "99%", "--plot", plot, "--ship", folder, "--json"]
    code, out, err = cli("choose", *options, "--store", store)
    assert code == 0, err
    found = [(row["model"], row["rank"], row["on_frontier"]) for row in json.loads(out)]
    assert found == [("right", 1, True), ("quick", None, True)]
    assert json.loads((folder / "manifest.json").read_text())["model"] == "right"
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert cli("choose", "--max-latency-ms", "0.001", "--store", store)[0] == 1

    monkeypatch.setattr(standings, "BETWEEN_RACES_SD", 3)
    assert list(modelrace.choose(store=store).tied_with_best) == [True, True]
    settled = modelrace.choose(store=store, rematch=True, budget=0.4)
    assert list(settled.model) == ["quick", "right"]
    assert list(settled.tied_with_best) == [True, False]
    assert set(settled) == {*modelrace.results(store), "on_frontier"}


def test_it_agrees_with_the_verdict_of_a_single_race(tcn_store, cli):
    stored = modelrace.results(tcn_store).sort_values("rank")
    code, out, _ = cli("choose", "--store", tcn_store)
    assert code == 0
    assert f"builtin:tcn on {stored.contestant.iloc[0]}" in out.splitlines()[-2]
    assert "Warning: there is no score" in out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("nonesuch", "run"),
        ("--budget 1", "--rematch"),
        ("--plot frontier.txt", ".png or .svg"),
        ("--plot frontier.png", "no score to plot"),
        ("--objective speed", "objective"),
    ],
)
def test_bad_input_is_named(tcn_store, cli, arguments, words):
    code, _, err = cli("choose", *arguments.split(), "--store", tcn_store)
    assert code == 2
    assert words in err
