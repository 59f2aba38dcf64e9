"""From audio to a model's inputs, and CTC decoding. This source is copied into predict.py."""

import io
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.datasets.sound import decode_audio, in_mono
from modelrace.kinds.encoder_decoders.predict import TextWriter, Vocabulary
from modelrace.kinds.predict import FOLDER, Manifest, all_close
from modelrace.parity.tokens import score_margin
from modelrace.spec.arrays import Array, Arrays

_PAUSE_S = 0.25


def split_at_pauses(samples: Array, longest: int, rate: int) -> Arrays:
    """Windows that hold every sample once. Each ends at the quietest place in its last third."""
    windows, pause = [], max(1, min(round(_PAUSE_S * rate), longest // 12))
    while len(samples) > longest:
        # A last window of a few syllables would be heard badly.
        start, stop = 2 * longest // 3, min(longest, len(samples) - longest // 6)
        energy = np.cumsum(np.square(samples[start:stop], dtype=np.float64))
        cut = start + int(np.argmin(energy[pause:] - energy[:-pause])) + pause // 2
        windows.append(samples[:cut])
        samples = samples[cut:]
    return [*windows, samples]


def log_mel(samples: Array, filters: Array, settings: Mapping[str, Any]) -> Array:
    """Whisper's features [bins, frames], of a window that is filled up with silence."""
    size = 2 * (filters.shape[1] - 1)
    padded = np.pad(np.pad(samples, (0, settings["longest"] - len(samples))), size // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, size)[:: settings["hop"]][:-1]
    heard = frames[: (len(samples) + size) // settings["hop"] + 1]
    spectra = np.fft.rfft(heard * np.hanning(size + 1)[:-1])
    power = np.zeros((len(filters), len(frames)), np.float32)
    # Not with @, whose threads would go on spinning beside the model's.
    magnitudes = (spectra.real**2 + spectra.imag**2).astype(np.float32)
    power[:, : len(heard)] = np.einsum("bf,tf->bt", filters, magnitudes)
    levels = np.log10(np.maximum(power, np.float32(1e-10)))
    return np.asarray((np.maximum(levels, levels.max() - 8) + 4) / 4, np.float32)


def ctc_text(logits: Array, letters: Sequence[str]) -> str:
    """Greedy. `letters` has an empty text for the blank."""
    runs = itertools.groupby(logits.argmax(-1).tolist())
    return " ".join("".join(letters[index] for index, _ in runs).split())


class Audio:
    def __init__(self, manifest: Manifest, folder: Path = FOLDER) -> None:
        self.settings = settings = manifest["preprocessing"]
        self._filters = np.load(folder / "mel_filters.npy") if settings["hop"] else None
        self.vocabulary = Vocabulary(settings, folder) if "search" in settings else None

    def __call__(self, items: Sequence[Any]) -> Arrays:
        return [self.sources_of(items[0])[0][None]]

    def listed(self, items: Any) -> Any:
        is_pair = isinstance(items, tuple) and len(items) == 2 and np.isscalar(items[1])
        is_pair = is_pair and not isinstance(items[1], str | bytes)
        is_one = isinstance(items, str | bytes | Path | dict | np.ndarray) or hasattr(items, "read")
        return [items] if is_one or is_pair else items

    def sources_of(self, item: Any) -> Arrays:
        """An item is a file, its bytes, or (samples, rate)."""
        return [self.features(window) for window in self.windows(self._samples_of(item))]

    def windows(self, samples: Array) -> Arrays:
        return split_at_pauses(samples, self.settings["longest"], self.settings["rate"])

    def features(self, window: Array) -> Array:
        settings = self.settings
        if self._filters is not None:
            return log_mel(window, self._filters, settings)
        if settings["normalise"]:
            window = (window - window.mean()) / np.sqrt(window.var() + np.float32(1e-7))
        return np.pad(window, (0, max(0, settings["shortest"] - len(window))))

    def _samples_of(self, item: Any) -> Array:
        rate = self.settings["rate"]
        if isinstance(item, dict):
            item = item.get("array", item.get("raw")), item.get("sampling_rate")
        if isinstance(item, bytes):
            return decode_audio(io.BytesIO(item), rate, "The audio")
        if not isinstance(item, tuple | np.ndarray):
            return decode_audio(item, rate, str(item))
        if not (isinstance(item, tuple) and len(item) == 2 and item[1]):
            raise ValueError("Give samples together with their rate, as (samples, 44100).")
        samples = np.asarray(item[0])
        if (
            samples.dtype.kind not in "fi"
            or samples.dtype == np.int64
            or samples.ndim not in (1, 2)
        ):
            raise ValueError(
                "Samples must be floats, int16 or int32, as [frames] or [frames, channels]."
            )
        scale = 1 if samples.dtype.kind == "f" else -np.iinfo(samples.dtype).min
        samples = samples.T if samples.ndim == 2 and len(samples) < samples.shape[1] else samples
        return in_mono((samples / scale).astype(np.float32), item[1], rate, "The audio")


class CtcModel(TextWriter):
    def agrees(self, outputs: Arrays, expected: Arrays) -> bool:
        tolerance = self.manifest["sample"]["tolerance"]
        margin = max(tolerance, score_margin(tolerance))
        return all_close(outputs, expected, [margin * abs(each).max() for each in expected])

    def text_from(self, source: Array) -> str:
        logits = self.answer([source[None]])[self.manifest["main_output"]][0]
        return ctc_text(logits, self.manifest["preprocessing"]["letters"])
