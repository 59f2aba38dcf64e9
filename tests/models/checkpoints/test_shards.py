import json

import pytest
import torch
from safetensors.torch import save_file

from modelrace import BadInput
from modelrace.models.checkpoints.reading import read_checkpoint

INDEX, SHARDS = (
    "model.safetensors.index.json",
    [f"model-0000{n}-of-00002.safetensors" for n in "12"],
)


@pytest.fixture
def folder(tmp_path):
    for number, shard in enumerate(SHARDS):
        save_file({f"w{number}": torch.tensor(number)}, tmp_path / shard)
    (tmp_path / INDEX).write_text(json.dumps({"weight_map": {"w0": SHARDS[0], "w1": SHARDS[1]}}))
    return tmp_path


@pytest.mark.parametrize(
    ("given", "indexed"), [("", 1), (INDEX, 1), (SHARDS[1], 1), ("", 0), (SHARDS[0], 0)]
)
def test_a_folder_an_index_or_a_shard_gives_every_tensor(folder, given, indexed):
    if not indexed:
        (folder / INDEX).unlink()
    assert read_checkpoint(folder / given, False).content == {"w0": 0, "w1": 1}


def test_a_missing_shard_or_a_second_checkpoint_is_named(folder):
    (folder / SHARDS[0]).rename(folder / "ema.safetensors")
    with pytest.raises(BadInput, match=f"lists {SHARDS[0]}"):
        read_checkpoint(folder, False)
    (folder / INDEX).unlink()
    with pytest.raises(BadInput, match="one of 2 shards"):
        read_checkpoint(folder / SHARDS[1], False)
    with pytest.raises(BadInput, match="holds both ema"):
        read_checkpoint(folder, False)
