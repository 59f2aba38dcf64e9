"""Speech and translation from their data to a shipped folder, against transformers' generate."""

import filecmp
import json
import shutil
from pathlib import Path

import jiwer
import numpy as np
import pytest
import sacrebleu
import soundfile
import torch
import transformers

from encoders import load_shipped
from support import predictions, quick_race, ship, statuses, without_prefect
from transcribers import (
    RATE,
    sentences,
    tones,
    write_clips,
    write_marian,
    write_translator,
    write_wav2vec2,
    write_whisper,
)

TEXTS = sentences(8)
ENGINES = "openvino,onnxruntime,ctranslate2"


class Late(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, samples):
        return self.model(samples.roll(1, 1)).logits


def one_word_changed(texts):
    """References that a model with random weights gets mostly right."""
    return [" ".join([*text.split()[:-1], "zebra"]) for text in texts]


@pytest.fixture(scope="module")
def transcribed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    target = write_whisper(folder / "whisper")
    model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained(target)
    processor, texts = transformers.AutoProcessor.from_pretrained(target), []
    for file in write_clips(folder / "draft", TEXTS):
        features = processor(soundfile.read(file)[0], sampling_rate=RATE, return_tensors="pt")
        tokens = model.generate(**features, language="de", max_new_tokens=12)
        texts.append(processor.decode(tokens[0], skip_special_tokens=True).strip())
    files = write_clips(folder / "clips", one_word_changed(texts))
    options = {"data": folder / "clips", "new_tokens": 12, "engines": ENGINES, "gate": 0}
    options["language"] = "German"
    with without_prefect():
        rows = quick_race(f"hf:{target}", folder / "store", precision="fp32,int8", **options)
    return rows, folder / "store", files, texts


def test_every_engine_gets_the_word_error_rate_of_generate(transcribed):
    rows, _, _, texts = transcribed
    assert len(set(texts)) > 1 and len(rows) == 7
    for row in rows.values():
        assert (row["task"], row["higher_is_better"]) == ("automatic-speech-recognition", False)
        if row["precision"] == "fp32":
            assert row["status"] == "ok" and row["differences_uri"] is None
            assert row["score"] == pytest.approx(jiwer.wer(one_word_changed(texts), texts))
        else:
            assert row["gate_measure"] == "word accuracy"
            assert row["gate_value"] == pytest.approx(
                (1 - row["score"]) / (1 - rows["eager"]["score"])
            )


def test_the_real_time_factor_is_of_the_clips_that_were_timed(transcribed):
    import modelrace

    rows, store, *_ = transcribed
    row, samples = rows["onnxruntime"], modelrace.results(store, table="samples")
    own = samples[(samples.contestant_id == row["contestant_id"]) & samples.kept]
    lengths_ms = np.array(json.loads(row["timed_lengths"]))
    assert set(lengths_ms) == {600, 1000, 1400, 1900}
    factor = own.latency_ms.sum() / lengths_ms[own["item"].astype(int)].sum()
    assert row["real_time_factor"] == pytest.approx(factor, rel=1e-5)


@pytest.mark.parametrize("engine", ["onnxruntime-fp32", "ctranslate2-fp32", "eager"])
def test_a_shipped_transcriber_gives_the_texts_of_generate(transcribed, cli, engine):
    _, store, files, texts = transcribed
    folder = ship(cli, store, engine)
    assert predictions(folder, *files) == [{"text": text} for text in texts]
    assert ("torch" in (folder / "requirements.txt").read_text()) == (engine == "eager")


@pytest.mark.filterwarnings("ignore:The text was cut")
def test_audio_beyond_the_window_is_transcribed_whole(transcribed, cli):
    _, store, files, _ = transcribed
    model = load_shipped(ship(cli, store, "openvino-fp32"))
    pause = np.zeros(RATE // 4, np.float32)
    samples = np.concatenate([part for seed in range(3) for part in (tones(1.5, seed), pause)])
    windows = model.prepare.windows(samples)
    parts = [each["text"] for each in model.predict([(window, RATE) for window in windows])]
    assert len(parts) == 3 and model.predict((samples, RATE)) == [{"text": " ".join(parts)}]
    with pytest.raises(ValueError, match="with their rate"):
        model.predict(samples)
    with pytest.raises(ValueError, match="not WAV, FLAC, MP3"):
        model.predict(files[0].with_name("7-12.trans.txt"))


def test_the_report_shows_the_sentences_that_differ(transcribed, cli, tmp_path):
    rows, store, *_ = transcribed
    name = next(name for name, row in rows.items() if row["differences_uri"])
    assert cli("report", "--store", store, "--to", tmp_path / "page.html")[0] == 0
    page = (tmp_path / "page.html").read_text()
    assert f"Where {name} differs most from eager" in page and "<mark>" in page
    assert all(word in page for word in ("RTF", "WER", "0.6 to 1.9 s of audio", "ZEBRA"))
    assert cli("project", "--store", store)[0] == 0


def test_the_decoder_recipe_leaves_the_encoder_as_it_was(transcribed, race, store):
    rows, earlier, *_ = transcribed
    shutil.copytree(earlier / "artifacts", store / "artifacts")
    options = {"data": earlier.with_name("clips"), "new_tokens": 12, "language": "German"}
    options |= {"engines": "openvino", "precision": "int8", "recipes": "decoder", "gate": 0}
    row = race(f"hf:{earlier.with_name('whisper')}", **options)["openvino-int8"]
    assert (row["status"], row["recipe"]) == ("ok", "decoder")
    for graph, is_same in (("encoder", True), ("decoder", False)):
        files = (Path(each["artifact_uri"], graph, "model.bin") for each in (row, rows["openvino"]))
        assert filecmp.cmp(*files, shallow=False) == is_same


def test_a_ctc_model_is_one_graph_on_every_engine(tmp_path, race, store, cli):
    target = write_wav2vec2(tmp_path / "ctc")
    model = transformers.AutoModelForCTC.from_pretrained(target)
    processor, files = (
        transformers.AutoProcessor.from_pretrained(target),
        write_clips(tmp_path, TEXTS),
    )
    inputs = (
        processor(soundfile.read(f)[0], sampling_rate=RATE, return_tensors="pt") for f in files
    )
    texts = [" ".join(processor.decode(model(**x).logits[0].argmax(-1)).split()) for x in inputs]
    table = (f"{f.relative_to(tmp_path)};{t.lower()} x" for f, t in zip(files, texts, strict=True))
    (tmp_path / "clips.csv").write_text("\n".join(["Path;Sentence", *table]))
    torch.jit.trace(Late(model), torch.zeros(1, RATE)).save(tmp_path / "late.pt")
    options = {"data": tmp_path / "clips.csv", "artifact": tmp_path / "late.pt"}
    rows = race(f"hf:{target}", engines=f"executorch,torchscript,{ENGINES}", **options)
    assert rows.pop("torchscript:late.pt")["status"] == "mismatch"
    assert "Whisper and T5" in rows.pop("ctranslate2")["reason"]
    assert set(statuses(rows).values()) == {"ok"}
    (score,) = {row["score"] for row in rows.values()}
    assert score == pytest.approx(jiwer.wer([f"{text} X" for text in texts], texts))
    assert predictions(ship(cli, store, "executorch"), *files) == [{"text": t} for t in texts]


@pytest.mark.parametrize(
    ("family", "engines", "metric"),
    [
        ("T5", f"torchscript,{ENGINES}", "bleu"),
        ("Bart", "ctranslate2", "chrf"),
        ("Marian", "ctranslate2,openvino", "chrf"),
    ],
)
def test_a_translator_gets_the_score_of_generate_and_sacrebleu(
    family, engines, metric, tmp_path, race, store, cli
):
    target = tmp_path / "translator"
    write_marian(target) if family == "Marian" else write_translator(target, family)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(target)
    tokenizer, texts = transformers.AutoTokenizer.from_pretrained(target), []
    for text in TEXTS:
        ids = torch.tensor([tokenizer(f"say: {text}")["input_ids"]])
        tokens = model.generate(ids, max_new_tokens=10 + (family == "Bart"))
        texts.append(tokenizer.decode(tokens[0], skip_special_tokens=True))
    references = one_word_changed(texts)
    for ending, lines in (("en", TEXTS), ("de", references)):
        (tmp_path / f"dev.en-de.{ending}").write_text("\n".join(lines))
    options = {"data": tmp_path / "dev.en-de.en", "text_prefix": "say: ", "new_tokens": 10}
    rows = race(f"hf:{target}", engines=engines, metric=metric, **options)
    expected = getattr(sacrebleu, f"corpus_{metric}")(texts, [references]).score
    assert set(statuses(rows).values()) == {"ok"} and 0 < expected < 100
    assert [row["score"] for row in rows.values()] == pytest.approx([expected] * len(rows))
    assert predictions(ship(cli, store, "ctranslate2"), *TEXTS) == [{"text": t} for t in texts]
