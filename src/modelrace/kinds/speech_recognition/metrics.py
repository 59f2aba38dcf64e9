"""The word error rate of a corpus."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from modelrace.kinds.encoder_decoders.texts import TextMetric
from modelrace.kinds.metrics import metric_library
from modelrace.spec.arrays import Array, Arrays

_UNSPACED = ("zh", "ja", "th", "lo", "my", "yue")


class WordErrorRate(TextMetric):
    direction = -1
    is_error_rate = True

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__()
        self._normalised = _normaliser(settings)

    def words_of(self, text: str) -> list[str]:
        return self._normalised(text).split()

    def numbers_of(self, outputs: Arrays, label: Any) -> tuple[int, int]:
        """Its errors, and the reference's words. Of a silent clip, every word is an error."""
        wanted, heard = self.words_of(label), self.words_of(str(outputs[0]))
        jiwer = metric_library("jiwer", "wer", "speech")
        found = jiwer.process_words(" ".join(wanted), " ".join(heard))
        return found.substitutions + found.deletions + found.insertions, len(wanted)

    def value_of(self, table: Array) -> float:
        errors, words = table.sum(0)
        return float(errors / words) if words else math.nan

    def step(self) -> float:
        return 1 / max(1, sum(words for _, words in self._kept))


def _normaliser(settings: Mapping[str, Any]) -> Callable[[str], str]:
    if (name := settings["normaliser"]) in (None, "case"):
        return str.lower if name else str
    from transformers.models.whisper import english_normalizer as whisper

    normaliser: Callable[[str], str] = (
        whisper.EnglishTextNormalizer(settings["spellings"])
        if name == "english"
        # Without spaces between words, Whisper's authors count letters.
        else whisper.BasicTextNormalizer(split_letters=settings["language"] in _UNSPACED)
    )
    return normaliser
