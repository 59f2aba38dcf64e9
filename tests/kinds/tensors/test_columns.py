"""A table of numbers, from its file to a score and a shipped folder."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import metrics

import modelrace
import own_models
from modelrace import BadInput
from modelrace.kinds.plans import ScoringPlan
from modelrace.progress import progress
from support import OWN, predict, predictions, snapshot_of

NAMES = [*"abcdefgh"]
PETS = np.array(["cat", "dog", "eel"])


def table(count=40):
    points = np.random.default_rng(0).normal(0, 1, (count, 8)).round(4)
    return pd.DataFrame(points, columns=NAMES), points


def outputs_of(model, points):
    torch.manual_seed(0)
    with torch.no_grad():
        return model()(torch.tensor(points, dtype=torch.float32)).numpy()


def test_a_workbook_is_scored_said_to_be_read_and_shipped(race, store, tmp_path, monkeypatch):
    lines = []
    monkeypatch.setattr(progress, "info", lambda text, *parts: lines.append(text % parts))
    frame, points = table()
    predicted = outputs_of(own_models.Corners, points).argmax(1)
    labels = (points[:, :3] + points[:, 3:6]).argmax(1)
    frame.assign(id=7, Label=PETS[labels]).to_excel(tmp_path / "pets.xlsx", index=False)
    options = {"metric": "macro-f1", "batch_size": 3, "engines": "onnxruntime"}
    for row in race(f"{OWN}:Corners", data=tmp_path / "pets.xlsx", **options).values():
        assert row["score"] == pytest.approx(metrics.f1_score(labels, predicted, average="macro"))
        assert (row["status"], row["input_shapes"]) == ("ok", "[[3, 8]]")
    said = next(line for line in lines if line.startswith(("read ", "evaluate:")))
    assert said.startswith("read 40 samples of pets.xlsx, in 3 classes: 8 columns as one vector")
    assert said.endswith("labels from Label; left out the column id")

    folder = modelrace.ship(tmp_path / "shipped", engine="onnxruntime", store=store)
    frame[NAMES[::-1]].to_csv(tmp_path / "new.csv")
    answers = predictions(folder, tmp_path / "new.csv", frame.iloc[0].to_json())
    assert [answer["label"] for answer in answers] == [*PETS[predicted], PETS[predicted[0]]]
    (tmp_path / "gap.csv").write_text("a,b,c,d,e,f,g,h\n1,2,,4,5,6,7,8")
    assert "no value in column c" in predict(folder, tmp_path / "gap.csv").stderr
    (tmp_path / "wide.csv").write_text("A, b,c,d,e,f,g,h\n1,2,3,4,5,6,7,8\n1,5,2,3,4,5,6,7,8")
    assert "Row 2 of" in predict(folder, tmp_path / "wide.csv").stderr
    code = (
        "import predict, numpy, pandas; model = predict.load()"
        "\nframe = pandas.read_csv('../new.csv')"
        f"\nrows = frame[{NAMES}].to_numpy()"
        "\nprint([len(model.predict(x)) for x in (frame, rows, rows[0], rows[0].tolist(), [])])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)
    assert printed.strip() == "[40, 40, 1, 1, 0]"


@pytest.mark.parametrize(("sigmoid", "metric"), [(False, "f1"), (True, None), (True, "roc-auc")])
def test_one_score_decides_between_two_classes(race, tmp_path, sigmoid, metric):
    frame, points = table()
    labels, logits = points[:, 0] + points[:, 1] > 0, points[:, 0]
    frame.assign(target=np.where(labels, "yes", "no")).to_csv(tmp_path / "set.csv")
    options = {"args": {"sigmoid": sigmoid}, "metric": metric, "engines": "eager"}
    row = race(f"{OWN}:FirstColumn", data=tmp_path / "set.csv", **options)["eager"]
    expected = {
        "f1": metrics.f1_score(labels, logits > 0),
        None: metrics.accuracy_score(labels, logits > 0),
        "roc-auc": metrics.roc_auc_score(labels, logits),
    }
    assert row["score"] == pytest.approx(expected[metric])
    assert f"read as a {'probability' if sigmoid else 'logit'}" in row["scoring"]


def test_a_quantity_is_scored_and_each_rejected_recipe_has_its_figure(race, tmp_path):
    frame, points = table()
    target = points[:, 0] + points[:, 1] / 1e4
    frame.assign(price=target).to_parquet(tmp_path / "set.parquet")
    options = {"data": tmp_path / "set.parquet", "label_column": "price"}
    snapshot = snapshot_of(f"{OWN}:FirstColumn", tmp_path, **options)
    assert snapshot.scored.metric == "mae"
    options |= {"engines": "onnxruntime", "precision": "int8", "recipes": "static"}
    eager, int8 = race(f"{OWN}:FirstColumn", metric="rmse", **options).values()
    expected = metrics.root_mean_squared_error(target, points[:, 0])
    assert (eager["score"], eager["higher_is_better"]) == (pytest.approx(expected, 1e-2), False)
    figures = f"static scores {int8['score']:.5g} against eager's {eager['score']:.5g}"
    assert (int8["gate"], figures in int8["recipe_notes"]) == ("failed", True)


def test_a_model_that_names_the_columns_gets_them_one_by_one(tmp_path):
    frame = pd.DataFrame({"right": [1.0, 2], "left": [3.0, 4], "y": [0.5, 1]})
    frame.to_parquet(tmp_path / "set.parquet")
    options = {"data": tmp_path / "set.parquet", "metric": "mae"}
    snapshot = snapshot_of(f"{OWN}:Gap", tmp_path, **options)
    assert [(spec.name, spec.shape) for spec in snapshot.behaviour.inputs] == [
        ("left", (1,)),
        ("right", (1,)),
    ]


def test_trained_weights_keep_their_columns_order_and_score_the_validation_split(race, tmp_path):
    from modelrace.api.racing import train_model
    from modelrace.store.layout import Store
    from modelrace.suite.load import load_suite

    frame, points = table(90)
    frame = frame.assign(label=points[:, :3].argmax(1))
    (data := tmp_path / "data").mkdir()
    frame[:60].to_csv(data / "train.csv", index=False)
    frame[60:][frame.columns[::-1]].to_csv(data / "val.csv", index=False)
    frame[frame.columns[::-1]].rename(columns=str.upper).to_csv(tmp_path / "new.csv")
    suite = load_suite(f"{OWN}:Corners", {"train.data": data, "train.epochs": 1})
    (epoch,) = train_model(suite, Store.at(tmp_path / "trained"), tmp_path / "net.pt")
    assert (epoch["eval_samples"], epoch["eval_accuracy"] > 0.7) == (30, True)
    options = {"data": tmp_path / "new.csv", "weights": tmp_path / "net.pt"}
    snapshot = snapshot_of(f"{OWN}:Corners", tmp_path, **options)
    assert ScoringPlan.read(snapshot.folder).preprocessing == {"columns": [*"ABCDEFGH"]}


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"extra": 1}, {}, r"fails on the rows of set.csv, with 9 columns.*input_column"),
        (
            {"label": ["cat", "dog", "eel"] * 13 + ["eal"]},
            {},
            r"'eal' \(set.csv, line 41, column l",
        ),
        ({"label": [0, 1] * 19 + [2, 3]}, {}, "line 41, column label has the label 3"),
        ({}, {"classes": "cat,dog,ant"}, "line 4, column label: .*'eel'"),
        ({}, {"metric": "f1"}, "f1 is for two classes"),
        ({"label": 1}, {"metric": "roc-auc"}, "one class only"),
    ],
)
def test_a_table_that_doesnt_fit_the_model_is_refused(tmp_path, change, options, words):
    frame = table()[0].assign(label=np.resize(PETS, 40)).assign(**change)
    frame.to_csv(tmp_path / "set.csv", index=False)
    with pytest.raises(BadInput, match=words):
        snapshot_of(f"{OWN}:Corners", tmp_path, data=tmp_path / "set.csv", **options)


def test_a_model_of_one_batch_size_is_tried_at_that_of_its_input_shape(tmp_path):
    source = "import torch\nclass Net(torch.nn.Linear):\n    def forward(self, x):\n"
    (tmp_path / "net.py").write_text(source + "        return super().forward(x.view(4, 8))")
    table()[0].assign(label=1).to_csv(tmp_path / "set.csv")
    options = {"args": {"in_features": 8, "out_features": 2}, "input_shape": "4,8"}
    snapshot = snapshot_of(f"{tmp_path}/net.py:Net", tmp_path, data=tmp_path / "set.csv", **options)
    assert snapshot.behaviour.inputs[0].shape == (4, 8)
