"""From recordings to windows of features, and from their outputs to one text."""

import io
import shutil
import wave
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.datasets.samples import Recording, Sample
from modelrace.kinds.encoder_decoders.texts import describe_texts
from modelrace.kinds.own_sizes.preprocess import Part, PartPreprocessor
from modelrace.kinds.preprocessor import RawItems
from modelrace.kinds.speech_recognition.predict import Audio, ctc_text
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.shipping import Definition, ShippedPreprocessing
from modelrace.spec.snapshot import Axis, Snapshot

_MADE_UP_S = (5, 3, 4, 6, 8)
_SAMPLE_FILE, _SAMPLE_RATE = "sample.wav", 22050
# Another release of the resampler may differ a little, which a logarithm magnifies.
_ALLOWED_DIFFERENCE = 0.02
_NORMALISERS = {
    "english": "Whisper's English normaliser",
    "basic": "Whisper's basic normaliser",
    "case": "no normaliser, and letter case ignored",
    None: "no normaliser",
}


class SpeechPreprocessor(PartPreprocessor):
    items = RawItems("audio", lambda item: item)

    def __init__(self, settings: Mapping[str, Any], folder: Path) -> None:
        super().__init__(settings)
        self._audio, self._rate = Audio({"preprocessing": settings}, folder), settings["rate"]
        if not settings["hop"]:
            self.axes = (Axis("sequence", settings["shortest"], settings["longest"], ((0, 1),)),)

    def __str__(self) -> str:
        settings = self.settings
        parts = [
            f"in mono at {self._rate / 1e3:g} kHz, split at pauses beyond "
            f"{settings['longest'] / self._rate:g} s",
            _NORMALISERS[settings["normaliser"]],
        ]
        if language := settings.get("language"):
            is_detected = settings["search"]["languages"]
            parts.insert(1, f"language {'detected, mostly ' if is_detected else ''}{language}")
        return "; ".join(parts)

    def parts_of(self, value: Any, where: str) -> list[Part]:
        return [
            Part(self._audio.features(window), max(1, round(len(window) * 1e3 / self._rate)))
            for window in self._audio.windows(value.open(where, self._rate))
        ]

    def made_up(self) -> list[Sample]:
        longest_s = self.settings["longest"] / self._rate
        clips = (
            _babble(min(seconds, seconds * longest_s / 10), self._rate) for seconds in _MADE_UP_S
        )
        return [Sample("a made-up recording", Recording(clip)) for clip in clips]

    def edge_cases(self) -> dict[str, Array]:
        count = min(2 * self._rate, self.settings["longest"])
        clipped = np.sign(np.random.default_rng(0).standard_normal(count, np.float32))
        made = {"silence": np.zeros(count, np.float32), "clipped noise": clipped}
        return {name: self._audio.features(samples) for name, samples in made.items()}

    def other_sizes(self, usual: Sample) -> dict[str, Array]:
        samples = usual.value.open(usual.where, self._rate)
        samples = np.roll(samples, len(samples) // 2)
        return {
            f"{count / self._rate:g} s": self._audio.features(np.resize(samples, count))
            for count in (self.settings["shortest"], self.settings["longest"])
        }

    def joined(self, rows: Sequence[Sample], outputs: Sequence[Arrays]) -> Arrays:
        firsts, vocabulary = (each[0][0] for each in outputs), self._audio.vocabulary
        texts = (
            vocabulary.text_of(each.tolist())
            if vocabulary
            else ctc_text(each, self.settings["letters"])
            for each in firsts
        )
        return [np.array(" ".join(filter(None, texts)))]

    def describe(self, rows: Sequence[Sample], own: Arrays, eager: Arrays) -> dict[str, Any]:
        return describe_texts(rows, own, eager)

    def ship(self, snapshot: Snapshot, folder: Path) -> ShippedPreprocessing:
        for name in ("tokenizer.json", "mel_filters.npy"):
            if (snapshot.folder / name).exists():
                shutil.copyfile(snapshot.folder / name, folder / name)
        (folder / _SAMPLE_FILE).write_bytes(_babble(0.5, _SAMPLE_RATE))
        return ShippedPreprocessing(
            Definition.of(Audio),
            {key: value for key, value in self.settings.items() if key != "spellings"},
            ("soundfile", "soxr", *(["tokenizers"] if self._audio.vocabulary else [])),
            _SAMPLE_FILE,
            self._audio([folder / _SAMPLE_FILE]),
            _ALLOWED_DIFFERENCE,
        )


def _babble(seconds: float, rate: int) -> bytes:
    """A WAV file of a buzz that changes its pitch and loudness about as often as a voice does."""
    generator, times = np.random.default_rng(round(seconds * 1e3)), np.arange(seconds * rate) / rate
    knots = np.arange(0, seconds + 1, 0.15)
    pitch, loudness = (np.interp(times, knots, generator.random(len(knots))) for _ in range(2))
    buzz = np.cumsum(90 + 130 * pitch) / rate % 1 - 0.5
    samples = buzz * loudness**2 + generator.normal(0, 0.01, len(times))
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 2**14).astype("<i2").tobytes())
    return content.getvalue()
