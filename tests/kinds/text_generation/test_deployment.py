"""One race of a chat model on every engine and precision, and what is shipped from it."""

import dataclasses
import json
import shutil
import subprocess
import sys

import pytest

import modelrace
from language_models import figures_by_transformers
from modelrace.engines import registry
from modelrace.engines.openvino.predict import decoders
from modelrace.jobs.contestant import Contestant
from modelrace.jobs.shipping import ship_graphs
from modelrace.pipeline.contestant_records import read_contestant
from modelrace.runner.children import Child
from modelrace.spec.snapshot import TIMED
from modelrace.store.layout import Store
from support import by_contestant, predict, predictions, quick_race, statuses, without_prefect

QUESTION = "a baker sold the pier?"
ENGINES = ("openvino", "onnxruntime", "executorch", "llama-cpp")
WINDOW = 150


def options_for(model):
    scoring = {"data": model / "text.txt", "sequence_length": WINDOW, "max_samples": 4}
    return {"prompt": QUESTION, "chat": True, "new_tokens": 60, "gate": 1.3, **scoring}


@pytest.fixture(scope="module")
def raced(chat_model, once):
    options = {"engines": ENGINES, "precision": "fp32,int4", **options_for(chat_model)}
    with without_prefect():
        return once("chat-store", lambda store: quick_race(f"hf:{chat_model}", store, **options))


@pytest.fixture(scope="module")
def rows(raced):
    return by_contestant(modelrace.results(raced))


def answer_by_transformers(folder, messages):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    inputs = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_tensors="pt"
    )
    made = model.generate(**inputs, do_sample=False, max_new_tokens=60)[0]
    assert made[-1] == tokenizer.eos_token_id
    return tokenizer.decode(made[inputs["input_ids"].shape[1] : -1])


def test_every_fp32_export_has_eagers_perplexity_and_text(rows, chat_model):
    assert set(statuses(rows).values()) == {"ok"} and len(rows) == 9
    text = (chat_model / "text.txt").read_text()
    wanted = figures_by_transformers(chat_model, text, WINDOW, 4)["score"]
    for row in (rows[name] for name in ("eager", *ENGINES)):
        assert row["score"] == pytest.approx(wanted, rel=1e-5)
        assert row["kl_divergence"] < 1e-6 and row["agreement"] == 1
        assert row["generated_text"] == rows["eager"]["generated_text"]
        assert row["input_tokens"] == len(f"u: {QUESTION}\na:") and row["chat"]
        assert row["decode_tokens_per_s"] == pytest.approx(1e3 / row["tpot_ms"])
        assert row["prompt_tokens_per_s"] == pytest.approx(
            1e3 * row["input_tokens"] / row["ttft_ms"]
        )


def test_four_bit_rows_name_their_scheme_and_only_claim_data_that_was_used(rows):
    for engine, group in zip(ENGINES, (64, 32, 32, 32), strict=True):
        row = rows[f"{engine}-int4"]
        assert (row["group_size"], row["gate_measure"]) == (group, "perplexity")
        assert "int4" in row["scheme"] or "Q4_0" in row["scheme"]
        assert 4 < row["bits_per_weight"] < 10 and row["kl_divergence"] > 1e-5
        uses_data = engine in ("openvino", "llama-cpp")
        assert ("of text.txt, none of them scored" in (row["calibration"] or "")) == uses_data
    assert rows["llama-cpp"]["instructions"]


def test_the_report_puts_eagers_text_beside_each_contestants(raced, rows, tmp_path, cli):
    assert cli("report", "--store", raced, "--to", tmp_path / "report.html")[0] == 0
    page = (tmp_path / "report.html").read_text()
    assert all(f"What {name} wrote, beside eager" in page for name in rows if name != "eager")


@pytest.mark.parametrize("engine", ENGINES)
def test_a_shipped_folder_chats_streams_and_stops_without_torch(
    raced, chat_model, engine, tmp_path
):
    folder = modelrace.ship(tmp_path / "out", engine=f"{engine}-fp32", store=raced)
    turns = [("user", QUESTION), ("assistant", "my teacher sold the pier."), ("user", QUESTION)]
    messages = [{"role": role, "content": content} for role, content in turns]
    first, later = (answer_by_transformers(chat_model, part) for part in (messages[:1], messages))
    side = registry.get(engine).environment
    python = {"python": side.python()} if side else {}
    assert predict(folder, "--stream", QUESTION, **python).stdout == f"{first}\n"
    code = (
        "import sys, json, predict; "
        f"print(json.dumps(list(predict.load().stream({messages!r})))); "
        "assert not {'torch', 'transformers'} & {*sys.modules}"
    )
    command = [python.get("python", sys.executable), "-c", code]
    pieces = json.loads(subprocess.check_output(command, cwd=folder))
    assert "".join(pieces) == later and len(pieces) == len(later)
    (plain,) = predictions(folder, "--no-chat", "--new-tokens", 4, "the old eng", **python)
    assert plain == {"text": "inee"}


def test_a_sweep_over_lengths_exports_once(raced, chat_model, tmp_path):
    shutil.copytree(raced / "artifacts", tmp_path / "artifacts")
    options = {"engines": "onnxruntime,openvino", "prompt_length": 200, "new_tokens": 3}
    with without_prefect():
        rows = quick_race(f"hf:{chat_model}", tmp_path, **options)
    assert set(statuses(rows).values()) == {"ok"}
    assert rows["onnxruntime"]["artifact_cached"] and rows["openvino"]["artifact_cached"]


def test_a_large_model_runs_and_ships_on_openvino_without_a_blob(raced, rows, tmp_path):
    row = rows["openvino"]
    entry = read_contestant(Store.at(raced), row)
    snapshot = entry.prepared.snapshot
    large = dataclasses.replace(snapshot, total=dataclasses.replace(snapshot.total, params=2 << 30))
    spec = dataclasses.replace(entry.load_spec(1), snapshot=large, compiled=None)
    with Child(entry.runtime, tmp_path / "log", 60) as child:
        assert child.hold(Contestant, spec, 1e-4).verify().parity.problem is None
        (folder := tmp_path / "out").mkdir()
        settings = child.call(ship_graphs, spec, entry.exported, None, folder)["model"].settings
    assert not (folder / "model.blob").exists()
    tokens = next(decoders(folder, settings)).generate(snapshot.inputs(TIMED), 5)
    assert [token[0] for token in tokens] == snapshot.expected(TIMED)[0][0, :5, 0].tolist()
