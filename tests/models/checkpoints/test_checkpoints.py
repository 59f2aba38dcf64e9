import argparse
import collections
import dataclasses
import datetime
import enum
import os
import sys
import types
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from omegaconf import OmegaConf
from safetensors.torch import load_file, save_file, save_model
from torch import nn

from modelrace import BadInput
from modelrace.models.checkpoints.matching import load_into
from modelrace.models.checkpoints.reading import read_checkpoint
from support import OWN


def net(seed, width=4):
    torch.manual_seed(seed)
    layers = {
        "stem": nn.Linear(4, width),
        "norm": nn.BatchNorm1d(width),
        "head": nn.Linear(width, 2),
    }
    model = nn.Sequential(collections.OrderedDict(layers))
    nn.init.normal_(model.norm.running_mean)
    return model


STATE, OTHER = net(1).state_dict(), net(2).state_dict()


def under(prefix, state=STATE):
    return {prefix + name: tensor for name, tensor in state.items()}


def same(model, state=STATE):
    return all(torch.equal(tensor, state[name]) for name, tensor in model.state_dict().items())


@pytest.fixture
def load(tmp_path):
    def load(content=None, key=None, allow=False, model=None, **saving):
        path, model = tmp_path / "best.ckpt", model or net(0)
        if content is not None:
            torch.save(content, path, **saving)
        load_into(model, read_checkpoint(path, allow), key)
        return model

    return load


@pytest.fixture
def script(monkeypatch):
    """Classes of a training script that is gone by the time its checkpoint is loaded."""
    module = types.ModuleType("training_script")
    monkeypatch.setitem(sys.modules, module.__name__, module)

    def define(kind):
        kind.__module__, kind.__qualname__ = module.__name__, kind.__name__
        setattr(module, kind.__name__, kind)
        return kind

    define.forget = lambda: sys.modules.pop(module.__name__)
    return define


FORMS = {
    "plain": STATE,
    "DataParallel": under("module."),
    "compiled": under("_orig_mod."),
    "compiled inside": {n.replace("stem.", "stem._orig_mod."): t for n, t in STATE.items()},
    "all at once": {"state_dict": under("model._orig_mod.module.")},
    "Lightning": {
        "epoch": 3,
        "state_dict": under("model."),
        "optimizer_states": [{"m": torch.ones(1)}],
    },
    "under model": {"model": STATE, "best": torch.tensor(0.9), "rng": torch.get_rng_state()},
    "only ema": {"ema": STATE, "model": None},
    "nested": {"run": {"model_state_dict": STATE}},
    "in a tuple": (STATE, 3),
    "averaged": {"n_averaged": torch.tensor(3), **under("module.")},
    "deque": {"model": STATE, "recent": collections.deque([1])},
    "no batch counter": {n: t for n, t in STATE.items() if "num_batches" not in n},
    "namespace": {"model": STATE, "args": argparse.Namespace(out=Path("x"), best=np.float64(1))},
    "omegaconf": {
        "model": STATE,
        "cfg": OmegaConf.create({"a": [1], "b": {"c": 2}}),
        "n": np.ones(2),
    },
    "odds": {
        "model": STATE,
        "at": datetime.date(2026, 1, 1),
        "d": collections.defaultdict(list, a=[]),
    },
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("zipped", [True, False], ids=["zip", "old format"])
def test_checkpoints_load_as_they_are_saved(load, form, zipped):
    assert same(load(FORMS[form], _use_new_zipfile_serialization=zipped))


def test_a_pickled_loss_is_no_whole_model(load):
    assert same(load({"model": STATE, "loss": nn.CrossEntropyLoss(torch.ones(2))}))


def test_safetensors_load_whatever_their_ending(load, tmp_path):
    save_file(under("module."), tmp_path / "best.ckpt")
    assert same(load())


def test_weights_saved_on_cuda_load_without_one(load, monkeypatch, tmp_path):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda _: "cuda:0")
    assert same(load(STATE))
    with zipfile.ZipFile(tmp_path / "best.ckpt") as archive:
        assert b"cuda:0" in archive.read("best/data.pkl")


@pytest.mark.parametrize("kind", ["dataclass", "dict"])
def test_a_config_class_of_the_training_script_needs_no_flag(load, script, tmp_path, kind):
    if kind == "dict":
        config = script(type("Config", (dict,), {}))(lr=0.1)
    else:
        config = script(dataclasses.make_dataclass("Config", ["lr"], slots=True))(
            script(enum.Enum("Rate", ["LOW"])).LOW
        )
    torch.save({"state_dict": STATE, "hyper_parameters": config}, tmp_path / "best.ckpt")
    script.forget()
    assert same(load())


@pytest.mark.parametrize("function", [os.mkdir, Path.mkdir])
def test_code_in_a_checkpoint_runs_only_with_the_flag(load, tmp_path, function):
    marker = tmp_path / "ran"
    payload = type("Payload", (), {"__reduce__": lambda _: (function, (marker,))})()
    try:
        load({"model": STATE, "note": payload})
    except BadInput as refusal:
        assert "--allow-pickle" in str(refusal)
        assert not marker.exists()
        assert same(load(allow=True))
        assert marker.exists()
    else:
        pytest.fail("it was loaded without the flag")


def test_a_whole_pickled_model_needs_the_flag_but_not_its_class(load, script, tmp_path):
    wrapper = script(type("Wrapper", (nn.Module,), {}))()
    wrapper.model = net(1)
    torch.save(wrapper, tmp_path / "best.ckpt")
    script.forget()
    with pytest.raises(BadInput, match=r"whole pickled model.*--allow-pickle"):
        load()
    assert same(load(allow=True))


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ({"model": OTHER, "ema": STATE}, ("model", "ema")),
        (
            {"state_dict": under("net.", OTHER) | under("ema.")},
            ("state_dict.net", "state_dict.ema"),
        ),
        (OTHER | under("ema."), ("", "ema")),
    ],
)
def test_two_sets_that_fit_need_a_key(load, content, keys):
    with pytest.raises(BadInput, match="--weights-key"):
        load(content)
    assert same(load(content, keys[1]))
    if keys[0]:
        assert same(load(content, keys[0]), OTHER)


@pytest.mark.parametrize(
    ("content", "key", "words"),
    [
        ({n: t for n, t in STATE.items() if n != "head.bias"}, None, "missing: head.bias"),
        (STATE | {"extra.weight": torch.ones(1)}, None, "not in the model: extra.weight"),
        (net(1, width=5).state_dict(), None, "stem.weight is 5x4 there and 4x4 in the model"),
        ({"w": torch.ones(1)}, None, "missing: stem.weight, stem.bias, norm.weight and 5 more"),
        (under("model.") | {"loss.w": torch.ones(1)}, None, "also has loss.w.*-key model"),
        ({"model": STATE}, "modle", "Did you mean 'model'"),
        ({"model": STATE, "ema": {"stem.bias": torch.ones(4)}}, "ema", r"\(under ema\).*missing"),
        (STATE | under("module.", OTHER), None, "stem.weight twice"),
        (STATE | {"head.bias": torch.ones(2, dtype=torch.int8)}, None, "is 2 int8 there"),
        ({"epoch": 3}, None, "no tensors"),
    ],
)
def test_a_partial_match_is_refused_and_changes_nothing(load, content, key, words):
    model = net(0)
    with pytest.raises(BadInput, match=words):
        load(content, key, model=model)
    assert same(model, net(0).state_dict())


def test_a_wrapper_takes_the_weights_of_what_it_wraps(load):
    assert same(load(STATE, model=nn.ModuleDict({"model": net(0)})).model)


def test_tied_weights_may_be_stored_once_but_must_not_differ(load, tmp_path):
    def tied(seed):
        torch.manual_seed(seed)
        model = nn.Sequential(nn.Embedding(5, 3), nn.Linear(3, 5))
        model[1].weight = model[0].weight
        return model

    save_model(tied(1), tmp_path / "best.ckpt")
    assert len(load_file(tmp_path / "best.ckpt")) == 2
    assert same(load(model=tied(0)), tied(1).state_dict())
    with pytest.raises(BadInput, match=r"ties 0\.weight to 1\.weight"):
        load(tied(1).state_dict() | {"1.weight": torch.ones(5, 3)}, model=tied(0))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_old_weight_norm_loads_into_the_new(load):
    old = nn.utils.weight_norm(nn.Linear(3, 2))
    new = load(old.state_dict(), model=nn.utils.parametrizations.weight_norm(nn.Linear(3, 2)))
    assert torch.equal(new.weight, old.weight)


def test_what_is_not_a_checkpoint_is_named(load, tmp_path):
    path = tmp_path / "best.ckpt"
    torch.save(STATE, path)
    for content, words in [
        (path.read_bytes()[:900], "cut short"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b"", "neither"),
    ]:
        path.write_bytes(content)
        with pytest.raises(BadInput, match=words):
            load()
    torch.jit.save(torch.jit.script(net(0)), path)
    with pytest.raises(BadInput, match="--artifact"):
        load(allow=True)


def test_every_engine_races_the_checkpoints_weights(race, tmp_path):
    import own_models

    state = own_models.Small(5).half().state_dict()
    torch.save({"model": under("module.", state)}, tmp_path / "best.pt")
    options = {"args": {"classes": 5}, "input_shape": "1,3,8,8", "engines": "openvino"}
    rows = race(f"{OWN}:Small", weights=tmp_path / "best.pt", **options)
    row = rows["eager"]
    assert (rows["openvino"]["status"], row["weights"]) == ("ok", "checkpoint")
    assert (row["cast_from"], row["model_args"]) == ("fp16", '{"classes": 5}')
    raced = load_file(Path(row["artifact_uri"]) / "weights.safetensors")
    assert torch.equal(raced["head.1.weight"], state["head.1.weight"].float())
