"""Each kind from its data to a shipped folder, against the libraries that its users know."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import encoders
import modelrace
from encoders import load_shipped, sentences, write_embedder, write_encoder
from support import predictions, quick_race, ship, statuses, without_prefect

TEXTS = sentences(80)
LEARN = {"optimizer": "adam", "lr": 0.01, "batch_size": 16, "weight_decay": 0}


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedded")
    target, model = write_embedder(
        folder,
        layers=lambda modules: [modules.Dense(32, 16), modules.Normalize()],
        prompts={"query": "query: "},
    )
    vectors = model.encode(TEXTS)
    cosines = (vectors[::2] * vectors[1::2]).sum(1)
    scores = np.round(cosines + np.random.default_rng(0).normal(0, cosines.std() / 2, 40), 4)
    lines = (f"{a},{b},{s}" for a, b, s in zip(TEXTS[::2], TEXTS[1::2], scores, strict=True))
    (folder / "sts.csv").write_text("\n".join(lines))
    options = {"data": folder / "sts.csv", "precision": "fp32,int8", "gate": 0.9, "runs": 24}
    with without_prefect():
        rows = quick_race(f"hf:{target}", folder / "store", **options)
    return rows, folder / "store", model, spearmanr(cosines, scores).statistic


def test_every_engine_gets_the_spearman_of_sentence_transformers(embedded):
    rows, _, _, expected = embedded
    assert set(statuses(rows).values()) == {"ok"} and len(rows) == 8
    for row in rows.values():
        assert (row["task"], row["metric"]) == ("sentence-embedding", "spearman")
        assert (row["accuracy_samples"], row["warning"]) == (40, None)
        if row["precision"] == "fp32":
            assert row["score"] == pytest.approx(expected, abs=1e-9)
        else:
            assert row["gate_low"] < row["gate_value"] < row["gate_high"]
            assert row["gate_value"] == pytest.approx(row["score"] / expected)


def test_each_round_times_the_same_texts_at_their_own_lengths(embedded, cli):
    rows, store, *_ = embedded
    lengths = json.loads(rows["eager"]["timed_lengths"])
    assert set(lengths) == {len(text.split()) + 2 for text in TEXTS}
    samples = modelrace.results(store, table="samples")
    items = samples.groupby(["round", "contestant_id"]).item.apply(tuple)
    assert (items.groupby("round").nunique() == 1).all()
    assert samples.item.nunique() >= 24
    assert 0 < rows["eager"]["preprocess_ms"] < rows["eager"]["latency_p50_ms"]
    shown = cli("report", "--store", store, "--to", "-")[1]
    assert all(word in shown for word in ("texts/s", "tokenise ms", "Spearman", "3 to 15 tokens"))
    assert "hf:embedder" in cli("history", "--store", store)[1]


@pytest.mark.parametrize("engine", ["onnxruntime", "openvino", "executorch", "eager"])
def test_a_shipped_embedder_gives_the_vectors_of_sentence_transformers(embedded, cli, engine):
    _, store, model, _ = embedded
    folder, texts = ship(cli, store, f"{engine}-fp32"), [*TEXTS[:20], "", "ada " * 50]
    vectors = [each["embedding"] for each in predictions(folder, *texts)]
    assert np.allclose(vectors, model.encode(texts), atol=1e-5)
    assert ("\ntorch==" in (folder / "requirements.txt").read_text()) == (engine == "eager")


def test_a_list_is_batched_by_length_and_a_query_gets_its_prompt(embedded, cli):
    _, store, model, _ = embedded
    shipped, shapes = load_shipped(ship(cli, store, "onnxruntime-int8")), []
    run = shipped.run
    shipped.run = lambda inputs: shapes.append(inputs[0].shape) or run(inputs)
    with pytest.warns(UserWarning, match="cut to fit in 24 tokens"):
        shipped.predict(["ada", "bo " * 40] * 9)
    assert shapes == [(8, 3), (1, 3), (8, 24), (1, 24)]
    (found,) = shipped.predict("bo in rome", prompt="query")
    query, plain = (encode("bo in rome") for encode in (model.encode_query, model.encode))
    assert query @ found["embedding"] > 0.999 > plain @ found["embedding"]
    with pytest.raises(ValueError, match="takes texts, and not None"):
        shipped.predict(["ada", None])


def test_exports_have_the_models_own_names_and_one_operator_for_attention(embedded):
    import onnx
    import openvino

    rows, names = embedded[0], ["input_ids", "attention_mask", "token_type_ids"]
    for precision in ("", "-int8"):
        graph = onnx.load(f"{rows[f'onnxruntime{precision}']['artifact_uri']}/model.onnx").graph
        model = openvino.Core().read_model(
            f"{rows[f'openvino{precision}']['artifact_uri']}/model.xml"
        )
        assert [port.name for port in (*graph.input, *graph.output)] == [
            *names,
            "sentence_embedding",
        ]
        assert [p.any_name for p in (*model.inputs, *model.outputs)] == [
            *names,
            "sentence_embedding",
        ]
        assert "Attention" in {node.op_type for node in graph.node}


def test_texts_alone_are_gated_on_their_neighbours_with_requests_in_flight(
    embedded, race, tmp_path
):
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS))
    target = shutil.copytree(embedded[1].with_name("plain"), tmp_path / "plain")
    options = {"engines": "onnxruntime", "precision": "int8", "objective": "throughput"}
    rows = race(f"hf:{target}", data=tmp_path / "texts.txt", batch_size=3, **options)
    row = rows["onnxruntime+concurrent-int8"]
    assert (row["status"], row["metric"], row["gate_measure"]) == ("ok", None, "neighbours")
    assert row["gate_value"] == row["neighbour_overlap"] < row["agreement"] < 1
    assert row["samples"] == rows["eager"]["samples"] and "mean pooling" in row["note"]


def test_a_reranker_is_trained_scored_by_query_and_shipped(race, cli, store, tmp_path):
    target = write_encoder(tmp_path / "ranker", "BertForSequenceClassification", num_labels=1)
    lines = ["QueryID\tQuery\tPassage\tLabel"]
    for number, text in enumerate(sentences(60)):
        passages = {f"{text} again": 0, f"{text} new .": 1, f'"{text} late': 0}
        lines += [f"{number}\twho ?\t{passage}\t{label}" for passage, label in passages.items()]
    (tmp_path / "dev.tsv").write_text("\n".join(lines))
    options = {"data": tmp_path / "dev.tsv", "max_samples": 12}
    before = race(f"hf:{target}", engines="eager", **options)["eager"]
    rows = race(
        f"hf:{target}", engines="openvino", train={**LEARN, "epochs": 6}, metric="mrr", **options
    )
    assert (before["task"], before["metric"]) == ("text-ranking", "mrr") and before["score"] < 0.9
    assert {(row["score"], row["accuracy_samples"]) for row in rows.values()} == {(1, 12)}
    good, bad = predictions(ship(cli, store, "openvino"), "who ?", "bo new .", "bo late")
    assert good["score"] > 0 > bad["score"]


def test_a_tagger_is_trained_from_a_plain_encoder_and_finds_entities(race, cli, store, tmp_path):
    (data := tmp_path / "conll").mkdir()
    encoders.write_conll(data / "train.txt", encoders.tagged_sentences(160))
    encoders.write_conll(data / "dev.txt", encoders.tagged_sentences(20, seed=1))
    options = {"engines": "onnxruntime", "precision": "fp32,int8", "batch_size": 3}
    target = write_encoder(tmp_path / "bert", "BertForMaskedLM")
    rows = race(f"hf:{target}", data=data, train={**LEARN, "epochs": 12}, **options)
    assert {(row["status"], row["metric"], row["score"]) for row in rows.values()} == {
        ("ok", "entity-f1", 1)
    }
    assert rows["onnxruntime-int8"]["gate"] == "not proven"
    text = "The  Ada came in New York"
    short, empty = predictions(ship(cli, store, "onnxruntime-int8"), text, "")
    assert [(e["label"], e["start"], e["end"], e["text"]) for e in short["entities"]] == [
        ("PER", 5, 8, "Ada"),
        ("LOC", 17, 25, "New York"),
    ]
    assert empty == {"entities": []}


def test_questions_are_answered_from_any_window_or_not_at_all(race, cli, store, tmp_path):
    target = write_encoder(tmp_path / "reader", "BertForQuestionAnswering")
    train = {**LEARN, "epochs": 8, "data": str(encoders.write_squad(tmp_path / "a.json", 200))}
    data = encoders.write_squad(tmp_path / "b.json", 24, seed=1)
    rows = race(f"hf:{target}", data=data, train=train, engines="onnxruntime", batch_size=2)
    assert {(r["metric"], r["score"], r["accuracy_samples"]) for r in rows.values()} == {
        ("squad-f1", 1, 24)
    }
    shipped, context = load_shipped(ship(cli, store, "onnxruntime")), "the ferry came in " * 40
    found, none = shipped.predict([("who ?", f"{context}Cy left"), ("who ?", context)])
    assert (found["answer"], found["start"], found["end"]) == ("Cy", 720, 722)
    assert none["answer"] == "" and 0 < none["score"] <= 1
    frame = pd.DataFrame({"context": ["the bo came"], "question": ["who ?"]})
    assert [each["answer"] for each in shipped.predict(frame)] == ["bo"]
    (weights,) = store.glob("artifacts/trained/*/weights.safetensors")
    alone = encoders.prepared(target, tmp_path, weights=weights, dynamic="sequence=4..24")
    assert alone.preprocessor.settings["may_abstain"]


def test_executorch_keeps_the_batch_open_where_no_operator_ties_the_inputs_together(race, tmp_path):
    target = write_encoder(tmp_path / "reader", "DistilBertForQuestionAnswering", hidden_dim=32)
    row = race(f"hf:{target}", engines="executorch")["executorch"]
    assert (row["status"], row["dynamic"]) == ("ok", "batch=1..8,sequence=2..32")
