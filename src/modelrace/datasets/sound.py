"""Decoding and resampling audio. This source is copied into a shipped predict.py."""

from typing import Any

import numpy as np

from modelrace.spec.arrays import Array

MOST_HOURS = 4


def decode_audio(file: Any, rate: int | None, name: str) -> Array:
    """In mono, from -1 to 1, at `rate` or else its own."""
    import soundfile

    try:
        with soundfile.SoundFile(file) as opened:
            if opened.frames > MOST_HOURS * 3600 * opened.samplerate:
                raise ValueError(f"{name} is over the limit of {MOST_HOURS} hours")
            samples, own_rate = opened.read(dtype="float32"), opened.samplerate
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        raise ValueError(
            f"{name} is missing, broken, or not WAV, FLAC, MP3 or Ogg ({cause})"
        ) from error
    return in_mono(samples, own_rate, rate or own_rate, name)


def in_mono(samples: Array, own_rate: int, rate: int, name: str) -> Array:
    """From [frames] or [frames, channels]."""
    import soxr

    if not samples.size:
        raise ValueError(f"{name} holds no sound")
    if not np.isfinite(samples).all():
        raise ValueError(f"{name} holds NaN or infinity")
    samples = samples.mean(1) if samples.ndim > 1 else samples
    return samples if own_rate == rate else np.asarray(soxr.resample(samples, own_rate, rate))
