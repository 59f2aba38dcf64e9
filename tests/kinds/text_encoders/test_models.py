"""Which task a model gets, and what its own files make of it."""

import json

import numpy as np
import pytest
import torch

import encoders
from encoders import prepared, sentences, write_embedder, write_encoder
from modelrace import BadInput
from modelrace.datasets.samples import Sample
from modelrace.kinds import registry as kinds
from modelrace.models.adapter import as_tensors

TEXTS = [*sentences(6), "", "ada " * 40]


def vectors_of(resolved, samples):
    ((rows, arguments),) = resolved.preprocessor.batches(samples, 64)
    inputs = dict(zip(arguments.kwargs, as_tensors([*arguments.kwargs.values()]), strict=True))
    with torch.no_grad():
        return resolved.built.model(**inputs)["sentence_embedding"][: len(rows)].numpy()


def with_layers(modules):
    dense = modules.Dense(64, 8, activation_function=torch.nn.GELU(), use_residual=True)
    return [dense, modules.Dropout(), modules.LayerNorm(8), modules.Normalize()]


PROMPTS = {"prompts": {"query": "query: ", "passage": "new "}, "default_prompt_name": "query"}


@pytest.mark.parametrize(
    "options",
    [
        *({"pooling": mode} for mode in ("cls", "max", "mean_sqrt_len_tokens", "lasttoken")),
        {"pooling": ("weightedmean", "cls"), "layers": with_layers, "truncate_dim": 5},
        {"include_prompt": False, **PROMPTS},
    ],
)
def test_the_graph_is_what_the_sentence_transformers_files_say(options, tmp_path):
    target, model = write_embedder(tmp_path, **options)
    resolved = prepared(target, tmp_path, task="sentence-embedding")
    found = vectors_of(resolved, [Sample("", text) for text in TEXTS])
    assert np.allclose(found, model.encode(TEXTS), atol=1e-5)


def test_queries_and_passages_get_their_own_prompts_unless_a_prefix_is_given(tmp_path):
    target, model = write_embedder(tmp_path, **PROMPTS)
    query = [Sample("", ("who ?", "bo left"), [1.0])]
    found = vectors_of(prepared(target, tmp_path, task="sentence-embedding"), query)
    assert np.allclose(found, model.encode(["query: who ?", "new bo left"], prompt=""), atol=1e-5)
    found = vectors_of(prepared(target, tmp_path, text_prefix="in "), query)
    assert np.allclose(found, model.encode(["who ?", "bo left"], prompt="in "), atol=1e-5)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"type": "sentence_transformers.models.LSTM"}, "has no LSTM module"),
        ({"type": "own_code.Normalize"}, r"has no own_code\.Normalize module"),
        ({"type": "sentence_transformers.models.Dense", "path": "9"}, r"9/config\.json is missing"),
        ({"path": "../plain"}, "no folder inside"),
    ],
)
def test_a_module_that_cant_be_followed_is_named(change, said, tmp_path):
    target, _ = write_embedder(tmp_path, layers=lambda modules: [modules.Normalize()])
    *first, last = json.loads((target / "modules.json").read_text())
    (target / "modules.json").write_text(json.dumps([*first, last | change]))
    with pytest.raises(BadInput, match=said):
        prepared(target, tmp_path, task="sentence-embedding")


FILES = {
    "texts.csv": "text\nada\nbo left",
    "texts.txt": "ada, at last\nbo left",
    "sts.csv": "ada,bo,1.5\ncy,di,3",
    "queries.csv": "question,sentence,label\nwho,ada,1\nwho,oslo,0",
    "qnli.csv": "question,sentence,label\nwho,ada,1\nwhere,bo,0",
    "conll.txt": "ada I-PER\nleft O\n\nbo I-PER\n",
}


@pytest.mark.parametrize(
    ("architecture", "options", "task", "advised"),
    [
        ("BertModel", {}, "feature-extraction", "sentence-embedding"),
        ("BertModel", {"data": "texts.csv"}, "feature-extraction", "sentence-embedding"),
        ("BertModel", {"data": "texts.txt"}, "sentence-embedding", None),
        ("BertForMaskedLM", {"data": "sts.csv"}, "sentence-embedding", None),
        ("BertModel", {"data": "queries.csv"}, "sentence-embedding", None),
        ("BertForSequenceClassification", {}, "text-classification", "text-ranking"),
        ("BertForSequenceClassification", {"data": "queries.csv"}, "text-ranking", None),
        (
            "BertForSequenceClassification",
            {"data": "qnli.csv"},
            "text-classification",
            "text-ranking",
        ),
        (
            "BertForSequenceClassification",
            {"data": "queries.csv", "metric": "mae"},
            "text-classification",
            "text-ranking",
        ),
        ("BertForTokenClassification", {}, "token-classification", None),
        ("BertForQuestionAnswering", {}, "question-answering", None),
    ],
)
def test_a_command_that_worked_keeps_its_task(architecture, options, task, advised, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    labels = 2 if "Question" in architecture else 1
    target = write_encoder(tmp_path / "model", architecture, num_labels=labels)
    options = {key: tmp_path / value if key == "data" else value for key, value in options.items()}
    resolved = prepared(target, tmp_path, **options)
    others = (kind for kind in kinds.all_kinds() if kind is not resolved.kind)
    assert resolved.built.task == task
    assert [kind.task for kind in others if kind.advice(resolved)] == [advised] * bool(advised)


def test_a_classifier_takes_a_prefix_too(tmp_path):
    target = write_encoder(tmp_path / "model", "BertForSequenceClassification")
    preprocessor = prepared(target, tmp_path, text_prefix="query: ").preprocessor
    plain = prepared(target, tmp_path).preprocessor
    found, wanted = preprocessor.apply(Sample("", "ada")), plain.apply(Sample("", "query: ada"))
    assert found["input_ids"].tolist() == wanted["input_ids"].tolist()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"sequence_length": 33}, "reads 32 tokens at most"),
        ({"input_shape": "1,8:int64"}, "--input-shape doesn't go with token-classification"),
        ({"text_prefix": "a"}, "--text-prefix is for embedders"),
        ({"classes": "O,B-PER"}, "gives 2 tags"),
        ({"data": True}, "have no names"),
    ],
)
def test_what_a_tagger_cant_take_is_refused(options, said, tmp_path):
    target = write_encoder(tmp_path / "model", "BertForTokenClassification", num_labels=3)
    if "data" in options:
        options = {"data": encoders.write_conll(tmp_path / "a.txt", encoders.tagged_sentences(3))}
    with pytest.raises(BadInput, match=said):
        prepared(target, tmp_path, **options)


def test_a_tagger_learns_every_piece_that_raw_text_splits_a_word_into(tmp_path):
    from modelrace.kinds.token_classification.training import WordTags

    target = write_encoder(tmp_path / "model", "BertForTokenClassification", num_labels=5)
    resolved = prepared(target, tmp_path, classes="O,B-X,I-X,E-X,S-X")
    sample = Sample("", ("ada.bo", "in:", "cy"), ["I-X", "O", "B-X"])
    (example,) = WordTags.examples(None, resolved.preprocessor, sample)
    assert example.label == [-100, 1, 2, 3, 0, 0, 4]
