import json
import shutil

import numpy as np
import pytest

from modelrace import BadInput
from modelrace.kinds.loading import restore
from modelrace.spec.trust import Trust
from support import snapshot_of, statuses

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "good", "bad", "film", "very", "dull"]
TEXTS = ["good film", "very bad film", "dull", "very very good", "bad", "film " * 30, "good"]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("hf") / "bert"
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=len(WORDS),
        intermediate_size=8,
        initializer_range=0.7,
        id2label={0: "POSITIVE", 1: "NEGATIVE"},
        **sizes,
    )
    torch.manual_seed(0)
    model = transformers.BertForSequenceClassification(config).eval()
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = transformers.BertTokenizer(vocab=vocabulary)
    with torch.no_grad():  # so that it gives both answers
        batch = tokenizer(TEXTS, padding=True, truncation=True, max_length=12, return_tensors="pt")
        model.classifier.bias -= model(**batch).logits.mean(0)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def test_text_is_scored_with_the_models_own_tokenizer_and_class_names(race, bert, tmp_path):
    import transformers

    classify = transformers.pipeline("text-classification", bert)
    answers = [a["label"].lower() for a in classify(TEXTS, truncation=True, max_length=12)]
    assert len(set(answers)) == 2
    answers[-1] = {"positive": "negative", "negative": "positive"}[answers[-1]]
    lines = [f"{text};{label}" for text, label in zip(TEXTS, answers, strict=True)]
    (tmp_path / "dev.csv").write_text("\n".join(["Text;Label", *lines]))
    rows = race(f"hf:{bert}", data=tmp_path / "dev.csv", batch_size=3, sequence_length=12)
    assert set(statuses(rows).values()) == {"ok"}
    assert {(row["accuracy"], row["agreement"]) for row in rows.values()} == {(6 / 7, 1)}
    row = rows["eager"]
    assert (row["model"], row["task"]) == ("hf:bert", "text-classification")
    assert "1 longer text" in row["scoring"]


def test_generated_tokens_have_real_padding(bert, tmp_path):
    snapshot = snapshot_of(f"hf:{bert}", tmp_path, batch_size=4, sequence_length=16)
    ids, mask, _ = snapshot.inputs(2)
    assert ((ids == 0) == (mask == 0)).all()
    assert 0 < mask.mean() < 1
    assert snapshot.inputs(1)[1].all()


def test_a_decoder_classifies_padded_text_as_it_does_the_text_alone(race, gpt2, tmp_path):
    from modelrace.kinds.loading import restore

    options = {"args": {"num_labels": 5}, "batch_size": 3, "sequence_length": 16}
    snapshot = snapshot_of(f"hf:{gpt2}", tmp_path, **options)
    assert (snapshot.task, snapshot.weights) == ("text-classification", "untrained head")
    (ids, mask, _), (logits,) = snapshot.inputs(2), snapshot.expected(2)
    assert mask[:, -1].all() and not mask[:, 0].any()
    model = restore(snapshot)
    for row in range(3):
        alone = model(model.transformer.wte.weight.new_tensor(ids[row][mask[row] > 0]).long()[None])
        assert np.allclose(alone.logits[0].detach(), logits[row], atol=1e-5)
    rows = race(f"hf:{gpt2}", **options)
    assert set(statuses(rows).values()) == {"ok"}
    assert rows["eager"]["weights_digest"] == snapshot.weights_digest, "the head isn't seeded"


def test_a_decoders_padded_positions_are_eagers_on_openvino(race, llama):
    rows = race(f"hf:{llama}", task="feature-extraction", sequence_length=16, engines="openvino")
    assert statuses(rows) == {"eager": "ok", "openvino": "ok"}


def test_a_restored_generator_shares_its_embeddings_with_its_head(gpt2, tmp_path):
    model = restore(snapshot_of(f"hf:{gpt2}", tmp_path, new_tokens=1))
    assert model.lm_head.weight is model.transformer.wte.weight


def test_a_head_that_was_trained_apart_stays_apart_though_the_config_ties_it(race, gpt2, tmp_path):
    import torch
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(gpt2)
    model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.detach().flip(0))
    model.save_pretrained(folder := shutil.copytree(gpt2, tmp_path / "apart"))
    assert json.loads((folder / "config.json").read_text())["tie_word_embeddings"]
    (tmp_path / "snapshot").mkdir()
    restored = restore(snapshot_of(f"hf:{folder}", tmp_path / "snapshot", new_tokens=1))
    assert torch.equal(restored.lm_head.weight, model.lm_head.weight)
    assert torch.equal(restored.transformer.wte.weight, model.transformer.wte.weight)
    rows = race(f"hf:{folder}", prompt_length=4, new_tokens=4, engines="openvino")
    assert statuses(rows) == {"eager": "ok", "openvino": "ok"}


def test_a_new_head_is_labelled_and_a_body_that_doesnt_fit_is_refused(bert, tmp_path):
    assert snapshot_of(f"hf:{bert}", tmp_path, args={"num_labels": 5}).weights == "untrained head"
    with pytest.raises(BadInput, match="don't fit"):
        snapshot_of(f"hf:{bert}", tmp_path, args={"num_hidden_layers": 2})


REMOTE = """
import os, transformers
open(os.environ["MARKER"], "w").close()

class OwnConfig(transformers.BertConfig):
    model_type = "own"

class OwnModel(transformers.BertForSequenceClassification):
    config_class = OwnConfig
"""


def test_remote_code_runs_only_with_the_flag(race, bert, tmp_path, monkeypatch):
    folder, marker = shutil.copytree(bert, tmp_path / "remote"), tmp_path / "ran"
    (folder / "own.py").write_text(REMOTE)
    config = json.loads((folder / "config.json").read_text())
    classes = {"AutoConfig": "own.OwnConfig", "AutoModelForSequenceClassification": "own.OwnModel"}
    (folder / "config.json").write_text(
        json.dumps(config | {"model_type": "own", "auto_map": classes})
    )
    monkeypatch.setenv("MARKER", str(marker))
    monkeypatch.setenv("HF_MODULES_CACHE", str(tmp_path / "modules"))
    with pytest.raises(BadInput, match="--trust-remote-code"):
        snapshot_of(f"hf:{folder}", tmp_path, Trust(allow_pickle=True))
    assert not marker.exists()
    rows = race(f"hf:{folder}", engines="eager", trust_remote_code=True, sequence_length=8)
    assert (rows["eager"]["status"], marker.exists()) == ("ok", True)


@pytest.mark.parametrize("layout", ["beside its base", "alone", "with a new head"])
def test_a_lora_adapter_is_merged_and_recorded(bert, tmp_path, layout):
    import peft
    import torch
    import transformers

    head = {"num_labels": 3, "ignore_mismatched_sizes": True} if layout == "with a new head" else {}
    base = transformers.AutoModelForSequenceClassification.from_pretrained(bert, **head)
    lora = peft.LoraConfig(task_type="SEQ_CLS", r=2, init_lora_weights=False)
    adapted, folder = peft.get_peft_model(base, lora).eval(), tmp_path / "tuned"
    if layout == "beside its base":
        shutil.copytree(bert, folder)
    adapted.save_pretrained(folder)
    snapshot, ids = (
        snapshot_of(f"hf:{folder}", tmp_path, sequence_length=8),
        torch.tensor([[2, 5, 3]]),
    )
    assert snapshot.weights == "adapter"
    got = restore(snapshot)(ids).logits
    assert torch.allclose(got, adapted(ids).logits, atol=1e-4)
    with adapted.disable_adapter():
        assert not torch.allclose(got, adapted(ids).logits, atol=1e-2)
