import json
import runpy
import shutil
import subprocess
import sys

import numpy as np
import pytest

import modelrace
from support import (
    OWN,
    PROMPT,
    RGB,
    ZOO,
    by_contestant,
    predict,
    predictions,
    quick_race,
    write_images,
)

ENGINES = ["eager", "torchscript", "executorch", "openvino", "onnxruntime"]


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


@pytest.fixture(scope="module")
def colours(server, tmp_path_factory):
    root = tmp_path_factory.mktemp("colours")
    data = write_images(root / "data", RGB, size=(12, 10))
    options = {"input_shape": "2,3,8,8", "preprocess": {"mean": 0.5, "resize": 9}}
    quick_race(f"{OWN}:Brightest", root / "store", data=data, **options)
    return root


@pytest.fixture(scope="module")
def openvino(colours):
    return modelrace.ship(colours / "openvino", engine="openvino", store=colours / "store")


@pytest.mark.parametrize("engine", ENGINES)
def test_each_engine_takes_a_raw_image_and_names_its_class(colours, engine, tmp_path):
    folder = modelrace.ship(tmp_path / "out", engine=engine, store=colours / "store")
    found = predictions(folder, *(colours / "data" / name / "0.png" for name in RGB))
    assert [result["label"] for result in found] == list(RGB)
    assert "modelrace" not in (folder / "predict.py").read_text()
    assert manifest(folder)["measured"]["accuracy"] == 1


def test_an_openvino_folder_runs_with_only_its_own_requirements(colours, openvino, tmp_path):
    uv, python = [sys.executable, "-m", "uv", "--quiet"], tmp_path / "venv/bin/python"
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "venv"], check=True)
    requirements = ["--python", python, "-r", openvino / "requirements.txt"]
    subprocess.run([*uv, "pip", "install", *requirements], check=True)
    installed = {path.name for path in tmp_path.glob("venv/lib/*/site-packages/*")}
    assert "openvino" in installed
    assert not installed & {"torch", "modelrace"}
    done = predict(openvino, python=python)
    assert (done.stdout, done.stderr) == ("ok: the sample gives its expected output\n", "")
    assert predictions(openvino, colours / "data/red/1.png", python=python)[0]["label"] == "red"


def flip_a_byte(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 0xFF
    file.write_bytes(data)


def edit_manifest(folder, change):
    change(content := manifest(folder))
    (folder / "manifest.json").write_text(json.dumps(content))


@pytest.mark.parametrize(
    ("harm", "code", "words"),
    [
        (lambda f: flip_a_byte(f / "model.blob"), 0, "damaged, so model.xml is compiled again"),
        (lambda f: (f / "model.blob").unlink(), 0, "compiled again"),
        (
            lambda f: edit_manifest(f, lambda m: m["settings"]["blob_made_for"].reverse()),
            0,
            "another",
        ),
        (lambda f: flip_a_byte(f / "model.xml"), 1, "model.xml is missing or damaged"),
        (
            lambda f: edit_manifest(f, lambda m: m["preprocessing"].update(mean=[0])),
            1,
            "preprocessed",
        ),
        (
            lambda f: edit_manifest(f, lambda m: m["sample"].update(allowed_differences=[-1])),
            1,
            "wrong",
        ),
    ],
)
def test_predict_checks_itself(openvino, tmp_path, harm, code, words):
    harm(folder := shutil.copytree(openvino, tmp_path / "copy"))
    done = predict(folder)
    assert (done.returncode, words in done.stderr) == (code, True)


def test_a_text_classifier_takes_text_of_any_length_in_range(race, gpt2, store, tmp_path):
    options = {"args": {"num_labels": 2}, "classes": "no,yes", "sequence_length": 32}
    race(f"hf:{gpt2}", engines="openvino,onnxruntime", dynamic="batch,sequence", **options)
    texts, found = ["the ferry", "came in " * 40, "é"], []
    for engine in ("eager", "openvino", "onnxruntime"):
        found.append(
            predictions(
                folder := modelrace.ship(tmp_path / engine, engine=engine, store=store), *texts
            )
        )
    assert "cut to 64 tokens" in predict(folder, texts[1]).stderr
    assert "cut to" not in predict(folder, texts[0]).stderr
    assert "transformers" not in (folder / "requirements.txt").read_text()
    assert manifest(folder)["inputs"][0]["shape"] == [[1, 8], [2, 64]]
    found.append([predictions(folder, text)[0] for text in texts])
    for other in found[1:]:
        assert [r["label"] for r in other] == [r["label"] for r in found[0]]
        assert [r["score"] for r in other] == pytest.approx(
            [r["score"] for r in found[0]], abs=1e-4
        )


def test_a_generator_writes_what_it_wrote_in_the_race(llama_store, tmp_path):
    rows = by_contestant(modelrace.results(llama_store))
    for engine in ("eager", "onnxruntime"):
        folder = modelrace.ship(tmp_path / engine, engine=engine, store=llama_store)
        assert predictions(folder, PROMPT) == [{"text": rows[engine]["generated_text"]}]


def test_own_preprocessing_goes_along(race, colours, store, tmp_path):
    race(f"{OWN}:Brightest", data=colours / "data", preprocess=f"{OWN}:as_bgr", engines="openvino")
    folder = modelrace.ship(tmp_path / "out", engine="openvino", store=store)
    assert predictions(folder, colours / "data/red/0.png")[0]["label"] == "blue"


def test_a_scripted_model_is_called_as_it_was_written(race, store, tmp_path):
    race(f"{OWN}:TakesADict", inputs=f"{OWN}:dict_inputs", engines="torchscript")
    folder = modelrace.ship(tmp_path / "out", engine="torchscript", store=store)
    np.savez(tmp_path / "in.npz", np.full((2, 4), 3), np.ones((2, 4)))
    assert predictions(folder, tmp_path / "in.npz") == [{"output": [[8] * 4] * 2}]
    np.savez(tmp_path / "in.npz", np.ones((3, 4)), np.ones((2, 4)))
    assert "must be [2, 4]" in predict(folder, tmp_path / "in.npz").stderr
    np.savez(tmp_path / "in.npz", *np.ones((2, 2, 4), np.uint8))
    assert "is uint8" in predict(folder, tmp_path / "in.npz").stderr
    model = runpy.run_path(folder / "predict.py")["load"]()
    arrays = {spec["name"]: np.ones((2, 4)) for spec in manifest(folder)["inputs"]}
    assert model.predict(arrays) == [{"output": model.answer(arrays)[0].tolist()}]
    assert model.predict([]) == []
    (folder / "manifest.json").write_text("{}")
    assert predict(folder).stderr.startswith("error: manifest.json is damaged")


def test_a_file_that_appears_in_the_folder_meanwhile_is_kept(colours, tmp_path, monkeypatch):
    def check(*_):
        (tmp_path / "predict.py").write_text("mine")

    monkeypatch.setattr("modelrace.shipping.folder._check", check)
    with pytest.raises(modelrace.ModelraceError, match="has appeared"):
        modelrace.ship(tmp_path, engine="onnxruntime", store=colours / "store")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_choosing_what_to_ship(race, cli, store, tmp_path):
    options = {"input_shape": "2,4", "batch_size": "1,2", "engines": "torchscript"}
    race(f"{ZOO}:WrongSecondOutputWhenTraced", **options)

    def ship(*arguments):
        return cli("ship", "--store", store, "--to", tmp_path / "out", *arguments)

    for arguments, code, words in [
        ([], 2, "Choose a race"),
        (["--race", 3], 2, "no race 3"),
        (["--race", 1, "--engine", "eagre"], 2, "Did you mean 'eager'"),
        (["--pool", "gpu"], 2, "local"),
        (["--race", 1, "--engine", "torchscript"], 1, "can't be shipped: mismatch"),
    ]:
        found, _, err = ship(*arguments)
        assert (found, words in err) == (code, True), err
        assert [path.name for path in tmp_path.iterdir()] == ["store"]
    (row,) = json.loads(ship("--race", 2, "--json")[1])
    assert (row["contestant"], row["batch_size"], row["checked"]) == ("eager", 2, True)
    assert "is there already" in ship("--race", 2)[2]
    shutil.rmtree(store / "artifacts/snapshot")
    assert "Race it again" in cli("ship", "--store", store, "--race", 1, "--to", tmp_path / "b")[2]
