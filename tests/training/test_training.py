import json
import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

import modelrace
import own_models
from modelrace import BadInput
from modelrace.cli.app import execute
from modelrace.kinds.plans import ScoringPlan
from modelrace.training.batches import augmented
from modelrace.training.trainer import learning_rate
from support import OWN, RGB, ROOT, snapshot_of, statuses, write_images


@pytest.fixture
def data(tmp_path):
    write_images(tmp_path / "set/train", RGB, count=11)
    write_images(tmp_path / "set/val", RGB, count=3, seed=1)
    return tmp_path / "set"


@pytest.fixture
def train(server, store, data, tmp_path, capsys):
    def train(*flags, out="out.safetensors", store=store, target=f"{OWN}:Small"):
        arguments = ["train", target, "--data", data, "--out", tmp_path / out, "--json", *flags]
        for flag, value in {"--epochs": 4, "--batch-size": 8, "--store": store}.items():
            arguments += [] if flag in flags else [flag, value]
        code = execute([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return json.loads(printed.out) if code == 0 else (code, printed.err)

    return train


def test_trained_weights_are_taken_by_weights_and_by_plain_pytorch(
    train, race, data, store, tmp_path
):
    rows = train("--eval-data", data, "--lr", "0.2", out="out.pt")
    assert [(r["epoch"], r["samples"], r["eval_samples"]) for r in rows] == [
        (epoch, 33, 9) for epoch in (1, 2, 3, 4)
    ]
    assert rows[-1]["loss"] < rows[0]["loss"]
    assert rows[-1]["eval_accuracy"] == 1
    curve = modelrace.results(store, table="training")
    assert list(curve.loss) == [row["loss"] for row in rows]
    assert (curve[["data_s", "step_s"]] > 0).all(axis=None)
    own_models.Small().load_state_dict(torch.load(tmp_path / "out.pt"))

    # The file knows its classes, so a set with only one of them is still numbered right.
    shutil.rmtree(data / "val/blue")
    row = race(f"{OWN}:Small", weights=tmp_path / "out.pt", data=data, engines="eager")["eager"]
    assert (row["accuracy"], row["weights"]) == (1, "trained")
    assert row["training_id"] == rows[0]["training_id"]


def test_an_unchanged_recipe_is_not_trained_twice_and_any_change_is(train, data, store):
    first = train("--epochs", "1")
    assert train("--epochs", "1", "--workers", "1", out="again.pt") == first
    assert len(modelrace.results(store, table="training")) == 1
    changed = [train("--epochs", "1", *f) for f in (["--optimizer", "adam"], ["--limit", "16"])]
    assert changed[1][0]["samples"] == 16
    (data / "train/red/0.png").replace(data / "train/blue/99.png")
    changed.append(train("--epochs", "1"))
    assert len({rows[0]["loss"] for rows in (first, *changed)}) == 4


def test_a_killed_run_resumes_and_ends_as_an_unbroken_one(train, store, tmp_path, monkeypatch):
    train("--workers", "2", out="unbroken.safetensors", store=tmp_path / "other")
    (tmp_path / "steps").write_text("9")  # four steps to an epoch
    monkeypatch.setenv("KILL_AFTER", str(tmp_path / "steps"))
    code, printed = train()
    assert (code, "SIGKILL" in printed) == (1, True)
    assert list(modelrace.results(store, table="training").epoch) == [1, 2]
    train()
    curve = modelrace.results(store, table="training")
    assert (list(curve.epoch), curve.run_id.nunique()) == ([1, 2, 3, 4], 2)
    assert (tmp_path / "steps").read_text() == "-9"
    resumed, unbroken = (load_file(tmp_path / f"{n}.safetensors") for n in ("out", "unbroken"))
    assert all(torch.equal(resumed[name], unbroken[name]) for name in unbroken)
    assert not list((store / "checkpoints").iterdir())


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        (["--arg", "classes=2"], 2, "has 3 classes"),
        (["--device", "cuda:99"], 2, "CUDA devices"),
        (["--lr", "1e30", "--schedule", "constant"], 1, "lower --lr"),
    ],
)
def test_training_that_cant_work_says_why_and_writes_nothing(train, tmp_path, flags, code, words):
    result = train(*flags)
    assert (result[0], words in result[1]) == (code, True)
    assert not (tmp_path / "out.safetensors").exists()


def test_weights_remember_their_preprocessing_and_the_order_of_numbered_classes(
    train, data, tmp_path
):
    for split in ("train", "val"):
        for name, number in zip(RGB, ("1", "10", "2"), strict=True):
            (data / split / name).rename(data / split / number)
    train("--epochs", "1", "--classes", "sorted", "--set", f"preprocess={OWN}:as_bgr")
    options = {"weights": tmp_path / "out.safetensors", "data": data}
    with pytest.raises(BadInput, match=r"preprocessed by own_models\.py:as_bgr"):
        snapshot_of(f"{OWN}:Small", tmp_path, **options)
    snapshot = snapshot_of(f"{OWN}:Small", tmp_path, preprocess=f"{OWN}:as_bgr", **options)
    assert ScoringPlan.read(snapshot.folder).classes == {"1": 0, "10": 1, "2": 2}


def test_the_cifar_example_trains_scripts_evaluates_and_races(race_on_server, data):
    small = {"train.epochs": 1, "train.limit": 8, "input_shape": "1,3,8,8"}
    rows = race_on_server(ROOT / "examples/cifar10.yaml", data=data, **small)
    assert statuses(rows) == {"eager": "ok", "torchscript": "ok"}
    assert rows["torchscript"]["accuracy"] == rows["eager"]["accuracy"] is not None
    assert (rows["eager"]["model_args"], rows["eager"]["data"]) == ('{"num_classes": 3}', "set/val")


def test_the_cifar_resnet_has_its_published_size(tmp_path):
    assert snapshot_of("builtin:resnet18-cifar", tmp_path).total.params == 11_173_962


def test_only_a_classifier_with_labels_is_trained(race, data):
    with pytest.raises(BadInput, match="no labels"):
        race(f"{OWN}:Small", train={"data": data / "train/red"})
    with pytest.raises(BadInput, match="Only a classifier"):
        race(f"{OWN}:Scaled", args={"factor": 1}, train={"data": data})


@given(st.integers(1, 500))
def test_the_rate_warms_up_to_its_peak_and_then_falls(steps):
    rates = [learning_rate(0.1, "cosine", step, steps) for step in range(steps)]
    top = rates.index(max(rates))
    assert max(rates) == pytest.approx(0.1)
    assert min(rates) > 0
    assert rates == sorted(rates[:top]) + sorted(rates[top:], reverse=True)


def test_augmentation_flips_about_half_and_shifts_by_at_most_an_eighth():
    images = torch.zeros(400, 1, 16, 16)
    images[:, 0, 8, 4] = 1
    _, _, rows, columns = augmented(images, ["crop", "flip"], np.random.default_rng(0)).nonzero().T
    assert set(rows.tolist()) == {6, 7, 8, 9, 10}
    assert set(columns.tolist()) == {2, 3, 4, 5, 6, 9, 10, 11, 12, 13}
    assert 160 < (columns > 8).sum() < 240
