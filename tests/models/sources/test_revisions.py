"""A Hub model in the local cache, whose main branch has other code than an earlier commit."""

import json

from support import finish_cli

OLD, NEW = "a" * 40, "b" * 40
CODE = """
import torch, transformers
class Config(transformers.PreTrainedConfig):
    model_type = "scaler"
class Scaler(transformers.PreTrainedModel):
    config_class, main_input_name = Config, "x"
    def __init__(self, config):
        super().__init__(config)
        self.layer = torch.nn.Linear(2, {width})
        self.post_init()
    def forward(self, x):
        return self.layer(x)
"""


def test_a_revision_pins_the_models_code_and_its_commit_is_recorded(server, store, tmp_path):
    repository = tmp_path / "hub/models--team--scaler"
    classes = {"AutoConfig": "scaler.Config", "AutoModel": "scaler.Scaler"}
    for branch, commit, width in (("v1", OLD, 3), ("main", NEW, 5)):
        (folder := repository / "snapshots" / commit).mkdir(parents=True)
        (folder / "scaler.py").write_text(CODE.format(width=width))
        (folder / "config.json").write_text(
            json.dumps({"model_type": "scaler", "auto_map": classes})
        )
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / branch).write_text(commit)
    (row,) = finish_cli(
        *("run", "hf:team/scaler", "--set", "revision=v1", "--trust-remote-code"),
        *("--random-weights", "--input-shape", "1,2", "--engines", "eager", "--runs", "4"),
        *("--store", store),
        HF_HOME=str(tmp_path),
        HF_HUB_OFFLINE="1",
        PREFECT_API_URL=server,
    )
    assert (row["status"], row["model_revision"], row["params"]) == ("ok", OLD, 9)
