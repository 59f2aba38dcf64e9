"""Running a CTranslate2 model. This source is copied into a shipped predict.py."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from modelrace.parity.tokens import log_probabilities
from modelrace.spec.arrays import Array
from modelrace.spec.graphs import Search


class Ct2Translator:
    """Its API takes tokens by name. It puts the prompt's first token in place itself."""

    def __init__(self, folder: Path, options: dict[str, Any]) -> None:
        self.model = ctranslate2.Translator(str(folder), **options)
        self._names = json.loads((folder / "shared_vocabulary.json").read_text("utf-8"))
        self._ids = {name: index for index, name in enumerate(self._names)}

    def generate(
        self, source: Array, search: Search, count: int, scores: list[float] | None = None
    ) -> list[int]:
        start, *prefix = search["prompt"]
        ends = [end for end in search["ends"] if end not in search["suppressed"]]
        most, known = len(prefix) + count, len(self._names)  # it drops Marian's padding token
        (result,) = self.model.translate_batch(
            [self._named(source[0])],
            [self._named(prefix)] if prefix else None,
            beam_size=1,
            suppress_sequences=[[self._names[n]] for n in search["suppressed"] if n < known],
            end_token=search["ends"] or None,
            return_end_token=True,
            max_input_length=0,
            max_decoding_length=most,
            min_decoding_length=0 if ends else most,
        )
        tokens = [start, *(self._ids[name] for name in result.hypotheses[0])]
        if scores is not None:
            scores += self.score(source, tokens, len(search["prompt"]))
        return tokens

    def score(self, source: Array, tokens: list[int], given: int) -> list[float]:
        pair = [self._named(source[0])], [self._named(tokens[1:])]
        (result,) = self.model.score_batch(*pair, max_input_length=0)
        return list(result.log_probs[given - 1 : len(tokens) - 1])

    def _named(self, ids: Any) -> list[str]:
        return [self._names[index] for index in ids]


class Ct2Whisper:
    def __init__(self, folder: Path, options: dict[str, Any]) -> None:
        self.model = ctranslate2.models.Whisper(str(folder), **options)
        names = json.loads((folder / "vocabulary.json").read_text("utf-8"))
        self._ids = {name: index for index, name in enumerate(names)}

    def generate(
        self, source: Array, search: Search, count: int, scores: list[float] | None = None
    ) -> list[int]:
        encoded, prompt = self._encoded(source), list(search["prompt"])
        if search["languages"]:
            prompt[1] = self._ids[self.model.detect_language(encoded)[0][0][0]]
        made = self._run(
            encoded,
            prompt,
            len(prompt),
            count,
            suppress_tokens=search["suppressed"],
            suppress_blank=bool(search["suppressed_first"]),
        ).sequences_ids[0]
        tokens = [*prompt, *made, *search["ends"][: len(made) < count]]
        if scores is not None:
            scores += self._scores(encoded, tokens, len(prompt))
        return tokens

    def score(self, source: Array, tokens: list[int], given: int) -> list[float]:
        return self._scores(self._encoded(source), tokens, given)

    def _scores(self, encoded: Any, tokens: list[int], given: int) -> list[float]:
        """What follows the special tokens of a prompt is forced."""
        free: dict[str, Any] = {"suppress_tokens": [], "suppress_blank": False}
        count = len(tokens) - given
        result = self._run(encoded, tokens[:-1], given, count, return_logits_vocab=True, **free)
        logits = (np.array(each.to_device(ctranslate2.Device.cpu)) for each in result.logits[0])
        pairs = zip(logits, tokens[given:], strict=True)
        return [float(log_probabilities(each.ravel())[token]) for each, token in pairs]

    def _encoded(self, source: Array) -> Any:
        return self.model.encode(ctranslate2.StorageView.from_array(np.ascontiguousarray(source)))

    def _run(self, encoded: Any, prompt: list[int], given: int, count: int, **options: Any) -> Any:
        # It makes at most half of max_length tokens, and counts the prompt too.
        length = max(2 * count, count + given - 1)
        return self.model.generate(encoded, [prompt], beam_size=1, max_length=length, **options)[0]


def decoders(folder: Path, settings: dict[str, Any]) -> Iterator[Any]:
    is_whisper = (folder / "vocabulary.json").exists()
    yield (Ct2Whisper if is_whisper else Ct2Translator)(folder, settings)
