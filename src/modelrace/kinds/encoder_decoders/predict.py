"""From a source to a text. This source is copied into a shipped predict.py."""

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
    def __init__(self, settings: Mapping[str, Any], folder: Path) -> None:
        from tokenizers import Tokenizer

        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._search = settings["search"]

    def text_of(self, tokens: Sequence[int]) -> str:
        new = [t for t in tokens[len(self._search["prompt"]) :] if t not in self._search["ends"]]
        return str(self.tokenizer.decode(new, skip_special_tokens=True)).strip()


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
