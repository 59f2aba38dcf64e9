"""Eager's answers are reused only for a library's model, on the host that gave them."""

import dataclasses
import importlib
import logging
import os
import shutil

import pytest

from modelrace.pipeline.prepare import prepare_case
from modelrace.pipeline.records import Run
from modelrace.spec.snapshot import WEIGHTS_FILE
from modelrace.store.layout import Store
from modelrace.suite.load import load_suite
from support import ZOO

TCN = "builtin:tcn"


@pytest.fixture
def prepare(store, caplog):
    """Gives the snapshot, and whether it was reused."""

    def prepare(target, **options):
        run = Run.begin(load_suite(target, options), Store.at(store))
        caplog.clear()
        with caplog.at_level(logging.INFO, "modelrace.progress"):
            snapshot = prepare_case(run, run.suite.cases()[0], 1).snapshot
        assert (snapshot.folder / WEIGHTS_FILE).is_file()
        return snapshot, "answers are cached" in caplog.text

    return prepare


def test_it_is_the_same_snapshot_until_a_setting_or_the_host_changes(prepare, monkeypatch):
    first, reused = prepare(TCN)
    assert not reused
    assert prepare(TCN) == (first, True)

    larger, reused = prepare(TCN, batch_size=3)
    assert (larger.behaviour.batch_size, reused) == (3, False)
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    assert not prepare(TCN)[1]
    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA")
    monkeypatch.setattr("platform.node", lambda: "another-host")
    assert not prepare(TCN)[1]


def test_a_lost_or_damaged_snapshot_is_made_again_and_a_moved_one_is_found(prepare, store):
    first, _ = prepare(TCN)
    weights = (first.folder / WEIGHTS_FILE).read_bytes()
    shutil.rmtree(first.folder)
    assert prepare(TCN) == (first, False)
    (first.folder / WEIGHTS_FILE).write_bytes(weights[:-1] + b"?")
    assert prepare(TCN) == (first, False)
    assert (first.folder / WEIGHTS_FILE).read_bytes() == weights

    moved = store.rename(store.with_name("moved"))
    run = Run.begin(load_suite(TCN, {}), Store.at(moved))
    prepared = prepare_case(run, run.suite.cases()[0], 1)
    folder = moved / first.folder.relative_to(store)
    assert prepared.snapshot == dataclasses.replace(first, folder=folder)


def test_weights_that_change_behind_the_same_arguments_are_noticed(prepare, store, tmp_path):
    import timm
    from safetensors.torch import save_file

    file, fingerprints = tmp_path / "weights.safetensors", set()
    options = {"args": {"checkpoint_path": str(file)}, "random_weights": True}
    for _ in range(2):
        save_file(timm.create_model("test_resnet").state_dict(), file)
        snapshot, reused = prepare("timm:test_resnet", input_shape="1,3,32,32", **options)
        fingerprints.add(snapshot.fingerprint)
        assert not reused
    assert len(fingerprints) == 2
    assert prepare("timm:test_resnet", input_shape="1,3,32,32", **options) == (snapshot, True)
    notes = [note.read_text() for note in store.glob("artifacts/prepared/*/manifest.json")]
    assert len(notes) == 2 and not any("checkpoint_path" in note for note in notes)


def test_an_edit_anywhere_in_the_library_counts_and_an_adapter_has_no_identity(
    tmp_path, monkeypatch
):
    from modelrace.kinds.resolve import resolve
    from modelrace.snapshots.identity import identity_of

    (library := tmp_path / "own_library").mkdir()
    (library / "__init__.py").write_text("import torch\nclass Net(torch.nn.ReLU): pass")
    (library / "helper.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    (folder := tmp_path / "draft").mkdir()
    resolved = resolve(load_suite(TCN, {}).cases()[0], folder)

    def identity(**changes):
        built = dataclasses.replace(resolved.built, **changes)
        return identity_of(dataclasses.replace(resolved, built=built), "", folder)

    model = importlib.import_module("own_library").Net()
    before = identity(model=model)
    assert identity(model=model) == before
    os.utime(library / "helper.py", (1, 1))
    assert identity(model=model) != before
    assert identity(has_adapter=True) is None


def test_whatever_names_a_file_of_the_users_is_run_every_time(prepare, store, gpt2, tmp_path):
    import numpy as np

    shape = prepare(TCN)[0].behaviour.inputs[0].shape
    shutil.rmtree(store / "artifacts")
    np.savez(tmp_path / "inputs.npz", np.random.default_rng(0).normal(size=shape).astype("f4"))
    prepare(TCN, inputs=str(tmp_path / "inputs.npz"))
    prepare(f"{ZOO}:Plain", input_shape="2,4")
    prepare(f"hf:{gpt2}", new_tokens=2)
    assert not list(store.glob("artifacts/prepared/*/manifest.json"))
