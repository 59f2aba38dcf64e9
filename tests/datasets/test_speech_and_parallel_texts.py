"""Recordings with transcripts, and sources with targets, in the layouts that people have."""

import json
import shutil

import pandas as pd
import pytest

from modelrace.datasets.speech import open_speech
from modelrace.datasets.survey import take_survey
from modelrace.datasets.texts.parallel import open_parallel
from modelrace.errors import BadInput
from modelrace.spec.cases import Data
from transcribers import write_clips

TEXTS = ["GO HOME", "AT NINE, THEN", "NOBODY"]
PAIRS = [("Go home.", "Geh heim."), ("At nine, then", "Also um neun"), ("Nobody", "Niemand")]


def clips_in(path):
    return [(each.value.encoded(), each.label) for each in open_speech(Data(str(path))).samples()]


def pairs_in(path, *columns):
    data = Data(str(path), False, columns[:1], *columns[1:])
    return [(each.value, each.label) for each in open_parallel(data).samples()]


def test_every_layout_gives_the_same_clips(tmp_path):
    files = write_clips(tmp_path / "libri", TEXTS)
    expected = [(file.read_bytes(), text) for file, text in zip(files, TEXTS, strict=True)]
    shutil.copytree(files[0].parent, tmp_path / "clips", ignore=shutil.ignore_patterns("*.txt"))
    table = pd.DataFrame({"path": [file.name for file in files], "Sentence": TEXTS, "votes": 2})
    table.to_csv(tmp_path / "test.tsv", sep="\t", index=False)
    table.rename(columns={"path": "audio_filepath"}).to_json(
        tmp_path / "nemo.json", orient="records", lines=True
    )
    audio = [{"bytes": content, "path": None} for content, _ in expected]
    pd.DataFrame({"audio": audio, "text": TEXTS}).to_parquet(tmp_path / "hub.parquet")
    lines = (f"{file.stem}|raw|{text}|7\n" for file, text in zip(files, TEXTS, strict=True))
    (tmp_path / "lj.csv").write_text("".join(lines))
    for name in ("libri", "libri/dev-clean", "test.tsv", "nemo.json", "hub.parquet", "lj.csv"):
        assert clips_in(tmp_path / name) == expected
    assert [label for _, label in clips_in(tmp_path / "clips")] == [None] * 3
    for file, text in zip(files, TEXTS, strict=True):
        (tmp_path / "clips" / file.name).with_suffix(".txt").write_text(text + "\n")
    assert clips_in(tmp_path / "clips") == expected


def test_a_broken_or_missing_clip_is_named(tmp_path):
    files = write_clips(tmp_path, TEXTS)
    files[1].write_bytes(files[1].read_bytes()[:30])
    with pytest.raises(BadInput, match=r"7-12-0001\.flac is"):
        take_survey(open_speech(Data(str(tmp_path))))
    files[1].unlink()
    with pytest.raises(BadInput, match="line 2 names 7-12-0001"):
        clips_in(tmp_path)


def test_every_layout_gives_the_same_pairs(tmp_path):
    (tmp_path / "wmt").mkdir()
    for side, endings in enumerate([("en-de.en", "src"), ("en-de.de", "tgt")]):
        lines = "\r\n".join(pair[side] for pair in PAIRS) + "\r\n\r\n"
        (tmp_path / f"wmt/news.{endings[0]}").write_text(lines, newline="")
        (tmp_path / f"test.{endings[1]}").write_text(lines, newline="")
    pd.DataFrame(PAIRS, columns=["Source", "Target"]).iloc[:, ::-1].to_csv(
        tmp_path / "a.csv", sep=";"
    )
    pd.DataFrame(PAIRS, columns=["en", "de"]).to_excel(tmp_path / "b.xlsx", index=False)
    pd.DataFrame(PAIRS).to_csv(tmp_path / "c.tsv", sep="\t", index=False, header=False)
    for name in ("wmt", "wmt/news.en-de.en", "test.src", "a.csv", "b.xlsx", "c.tsv"):
        assert pairs_in(tmp_path / name) == PAIRS
    assert pairs_in(tmp_path / "wmt/news.en-de.de") == [pair[::-1] for pair in PAIRS]


def test_a_dict_of_languages_needs_its_direction(tmp_path):
    rows = (json.dumps({"translation": {"de": de, "en": en}}) for en, de in PAIRS)
    (file := tmp_path / "hub.jsonl").write_text("\n".join(rows))
    assert pairs_in(file, "en", "de") == pairs_in(file, "en") == PAIRS
    with pytest.raises(BadInput, match="input_column"):
        pairs_in(file)


@pytest.mark.parametrize(("targets", "said"), [("x\ny", "has 2"), ("x\n\nz", "line 2 is empty")])
def test_files_that_are_out_of_step_are_refused(targets, said, tmp_path):
    (tmp_path / "a.src").write_text("a\nb\nc")
    (tmp_path / "a.tgt").write_text(targets)
    with pytest.raises(BadInput, match=said):
        pairs_in(tmp_path)


def test_a_word_that_names_a_column_is_no_header_among_rows(tmp_path):
    pairs = [*PAIRS, ("Input", "Eingabe"), PAIRS[0]]
    (tmp_path / "a.tsv").write_text("\n".join(map("\t".join, pairs)))
    (tmp_path / "b.tsv").write_text("\n".join(map("\t".join, [("it", "nl"), *pairs])))
    assert pairs_in(tmp_path / "a.tsv") == pairs_in(tmp_path / "b.tsv") == pairs


@pytest.mark.parametrize("header", ["id,text,lang", "source,text,summary"])
def test_columns_that_may_mean_something_else_must_be_named(header, tmp_path):
    (tmp_path / "a.csv").write_text(f"{header}\nBBC,Go home.,Home\n")
    with pytest.raises(BadInput, match="input_column"):
        pairs_in(tmp_path / "a.csv")
