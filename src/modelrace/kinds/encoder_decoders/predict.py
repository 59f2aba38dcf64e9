"""From a source to a text. This source is copied into a shipped predict.py."""

import json
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.kinds.predict import Model
from modelrace.models.sequence_decoding import decoder_among
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.graphs import Search


def generated(decoder: Any, source: Array, search: Search, count: int) -> Arrays:
    """The prompt with the new tokens, and the log-probabilities of those."""
    scores: list[float] = []
    tokens = decoder.generate(source, search, count, scores)
    return [np.array([tokens], np.int64), np.array([scores], np.float32)]


class Vocabulary:
    files: tuple[str, ...] = ("tokenizer.json",)
    package = "tokenizers"

    def __init__(self, settings: Mapping[str, Any], folder: Path) -> None:
        self._search = settings["search"]
        self.load(folder)

    def load(self, folder: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def encode(self, text: str, longest: int) -> tuple[list[int], bool]:
        """Its ids, and whether it was cut to fit."""
        self._tokenizer.enable_truncation(longest)
        found = self._tokenizer.encode(text)
        return found.ids, bool(found.overflowing)

    def decode(self, ids: list[int]) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=True))

    def text_of(self, tokens: Sequence[int]) -> str:
        new = tokens[len(self._search["prompt"]) :]
        return self.decode([each for each in new if each not in self._search["ends"]]).strip()


class MarianVocabulary(Vocabulary):
    """SentencePiece splits the text, and a file of its own numbers the pieces."""

    files = ("source.spm", "vocab.json")
    package = "sentencepiece"

    def load(self, folder: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._pieces = SentencePieceProcessor(str(folder / "source.spm"))
        self._ids = json.loads((folder / "vocab.json").read_text("utf-8"))
        self._names = {n: p for p, n in self._ids.items() if p not in ("<pad>", "<unk>", "</s>")}

    def encode(self, text: str, longest: int) -> tuple[list[int], bool]:
        code = re.findall("^>>.*?<<", text)  # of the language to translate into
        pieces = [*code, *self._pieces.encode(text[len("".join(code)) :], out_type=str)]
        ids = [self._ids.get(piece, self._ids["<unk>"]) for piece in pieces]
        return [*ids[: longest - 1], self._ids["</s>"]], len(ids) >= longest

    def decode(self, ids: list[int]) -> str:
        pieces = [self._names[each] for each in ids if each in self._names]
        return str(self._pieces.decode_pieces(pieces)).replace("\u2581", " ")


def load_vocabulary(settings: Mapping[str, Any], folder: Path) -> Vocabulary:
    return (MarianVocabulary if (folder / "source.spm").exists() else Vocabulary)(settings, folder)


class TextWriter(Model):
    """Its `prepare` gives the sources of an item: one, or one for each window of a recording."""

    def predict(self, items: Any) -> list[Any]:
        return [
            {"text": " ".join(filter(None, map(self.text_from, self.prepare.sources_of(item))))}
            for item in self.prepare.listed(items)
        ]

    def text_from(self, source: Array) -> str:
        raise NotImplementedError


class Seq2SeqModel(TextWriter):
    def answer(self, inputs: Arrays) -> Arrays:
        """From a source and some tokens, with the prompt, to each new one's log-probability."""
        source, tokens = inputs
        given = len(self.manifest["preprocessing"]["search"]["prompt"])
        scores = decoder_among(self.graphs).score(source, tokens[0].tolist(), given)
        return [np.array([scores], np.float32)]

    def text_from(self, source: Array) -> str:
        settings = self.manifest["preprocessing"]
        search, most = settings["search"], settings["new_tokens"]
        tokens = decoder_among(self.graphs).generate(source[None], search, most)
        if tokens[-1] not in search["ends"]:
            warnings.warn(f"The text was cut at {most} new tokens, as it was raced.", stacklevel=1)
        return str(self.prepare.vocabulary.text_of(tokens))
