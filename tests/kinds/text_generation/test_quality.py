import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modelrace
from language_models import figures_by_transformers, sentences
from modelrace import BadInput
from modelrace.report.markdown import results_as_markdown
from modelrace.spec.snapshot import CALIBRATION_WINDOWS, SCORED_WINDOWS
from support import declare_engines, snapshot_of, start_cli, statuses

QUICK = ["--prompt", "the ferry", "--new-tokens", 5, "--runs", 4, "--warmup", 1]


@pytest.fixture
def faulty_race(server, chat_model, store, tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "engines/own_loop", tmp_path / "site/own_loop")
    names = ("Forgetful", "Coarse", "Ruined")
    declare_engines(tmp_path / "site", {n.lower(): f"own_loop.faulty:{n}" for n in names})

    def race(*arguments):
        process = start_cli(
            *("run", f"hf:{chat_model}", *QUICK, "--store", store, "--json", *arguments),
            PYTHONPATH=str(tmp_path / "site"),
            PREFECT_API_URL=server,
        )
        out, err = process.communicate()
        assert out, err
        return process.returncode, {row["contestant"]: row for row in json.loads(out)}

    return race


def test_a_cache_that_goes_wrong_after_64_tokens_is_refused_without_data(faulty_race):
    code, rows = faulty_race("--engines", "forgetful", "--precision", "fp32,int8")
    assert statuses(rows) == {"eager": "ok", "forgetful": "mismatch", "forgetful-int8": "mismatch"}
    assert "after 65 tokens of window 1" in rows["forgetful"]["reason"]
    assert "perplexity" in rows["forgetful-int8"]["reason"]
    assert (code, rows["forgetful"]["latency_p50_ms"]) == (1, None)


def test_the_gate_refuses_a_ruin_and_shows_what_a_near_miss_would_gain(
    faulty_race, chat_model, store
):
    import transformers

    text = chat_model / "text.txt"
    options = ["--data", text, "--sequence-length", 100, "--precision", "int8"]
    options += ["--set", "tolerances.int8=9", "--batch-size", 2]
    _, rows = faulty_race("--engines", "coarse,ruined", "--gate", 1.001, *options)
    coarse, ruined = rows["coarse-int8"], rows["ruined-int8"]
    damaged = transformers.AutoModelForCausalLM.from_pretrained(coarse["artifact_uri"])
    for row, model in ((rows["eager"], None), (coarse, damaged)):
        wanted = figures_by_transformers(chat_model, text.read_text(), 100, other=model)
        assert {key: row[key] for key in wanted} == pytest.approx(wanted, rel=1e-3, abs=1e-6)
    assert coarse["gate_value"] == pytest.approx(coarse["score"] / rows["eager"]["score"])
    assert coarse["gate_low"] < coarse["gate_value"] < coarse["gate_high"]
    assert (coarse["status"], coarse["rank"], coarse["speedup"]) == ("mismatch", None, None)
    assert coarse["refused_speedup"] > 0
    assert (ruined["status"], ruined["refused_speedup"]) == ("mismatch", None)
    assert ruined["perplexity_ratio"] > 2
    code, rows = faulty_race("--engines", "coarse", "--gate", 1.5, *options)
    assert (code, rows["coarse-int8"]["gate"], rows["coarse-int8"]["gate_limit"]) == (
        0,
        "passed",
        1.5,
    )
    assert "with --gate" in results_as_markdown(list(rows.values()))
    assert modelrace.results(store).metric.eq("perplexity").all()


def windows_of(model, data, folder, **options):
    snapshot = snapshot_of(f"hf:{model}", folder, data=data, new_tokens=2, **options)
    return snapshot, snapshot.window_ids(SCORED_WINDOWS)


def test_max_samples_counts_windows_and_calibration_takes_the_others(chat_model, tmp_path):
    text = chat_model / "text.txt"
    whole, every = windows_of(chat_model, text, tmp_path, sequence_length=100)
    assert (every >= 0).sum() == len(text.read_text())
    assert whole.windows.calibration.endswith("all of them also scored")
    some, first = windows_of(chat_model, text, tmp_path, sequence_length=100, max_samples=3)
    assert (first == every[:3]).all() and some.scored.digest != whole.scored.digest
    assert some.windows.calibration.endswith("none of them scored")
    assert not {*map(tuple, some.window_ids(CALIBRATION_WINDOWS))} & {*map(tuple, first)}


def test_a_folder_is_scored_on_its_test_split_and_calibrated_on_its_train_split(
    chat_model, tmp_path
):
    (folder := tmp_path / "wiki").mkdir()
    for seed, split in enumerate(("train", "test")):
        (folder / f"wiki.{split}.raw").write_text("\n".join(sentences(30, seed)))
    snapshot, ids = windows_of(chat_model, folder, tmp_path)
    assert (snapshot.scored.name, ids.shape[1]) == ("wiki/wiki.test.raw", 256)
    assert "of wiki/wiki.train.raw, none" in snapshot.windows.calibration


def test_text_as_people_save_it_is_the_same_text(tmp_path):
    from modelrace.datasets.texts.prose import open_prose
    from modelrace.spec.cases import Data

    def read(name):
        return "".join(each.value for each in open_prose(Data(str(tmp_path / name))).samples())

    documents = ['It said, "no"; then left.', "Über 1,5\tkm"]
    text = "".join(f"{document}\n\n" for document in documents)
    (tmp_path / "a.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "b.MD").write_bytes(text.encode("utf-8-sig"))
    frame = pd.DataFrame({"id": [1, 2, 3], "Text": [documents[0], None, documents[1]]})
    frame.to_csv(tmp_path / "c.csv", sep=";", index=False)
    frame.to_parquet(tmp_path / "d.parquet")
    frame.to_json(tmp_path / "e.jsonl", orient="records", lines=True)
    frame.to_excel(tmp_path / "f.xlsx", index=False, startrow=2)
    assert {read(file.name) for file in tmp_path.iterdir()} == {text}
    frame.rename(columns={"Text": "x"}).to_parquet(tmp_path / "g.parquet")
    (tmp_path / "h.csv").write_text("id\n1\n2\n")
    for name in ("g.parquet", "h.csv"):
        with pytest.raises(BadInput, match="needs a column called text"):
            read(name)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("\n\n \n", {}, "too little text"),
        ("the ferry", {"sequence_length": 999}, "holds 256 tokens at most, not a window of 999"),
        ("the ferry", {"metric": "top1"}, "scored by perplexity, not by top1"),
        ("the ferry", {"chat": True, "prompt_length": 4}, "goes with --prompt"),
    ],
)
def test_text_that_cant_be_scored_is_refused(chat_model, tmp_path, text, options, words):
    (file := tmp_path / "text.txt").write_text(text)
    with pytest.raises(BadInput, match=words):
        windows_of(chat_model, file, tmp_path, **options)


def test_chat_needs_a_template(gpt2, tmp_path):
    with pytest.raises(BadInput, match="has no chat template"):
        snapshot_of(f"hf:{gpt2}", tmp_path, chat=True, new_tokens=2)


def test_a_model_too_large_for_the_host_is_refused_from_its_config_alone(llama, tmp_path):
    config = json.loads((llama / "config.json").read_text())
    config |= {"hidden_size": 1 << 17, "intermediate_size": 1 << 22}
    (folder := tmp_path / "huge").mkdir()
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(BadInput, match=r"too large for this host: its 3,29[\d,]+ parameters"):
        snapshot_of(f"hf:{folder}", tmp_path)


def test_one_token_left_over_is_no_window(chat_model, tmp_path):
    (file := tmp_path / "text.txt").write_text("a" * 20)
    _, ids = windows_of(chat_model, file, tmp_path, sequence_length=10)
    assert np.shape(ids) == (2, 10)
