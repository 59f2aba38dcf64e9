"""Cutting text into the windows of tokens that a generator is scored and calibrated on."""

import contextlib
import dataclasses
import hashlib
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from modelrace import units
from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.texts.prose import open_prose
from modelrace.errors import BadInput
from modelrace.spec.arrays import Array
from modelrace.spec.cases import Case
from modelrace.spec.scores import PERPLEXITY
from modelrace.spec.snapshot import CALIBRATION_WINDOWS, NO_TOKEN, SCORED_WINDOWS, Scored, Windows

_WINDOW, _BUILT_IN_WINDOW = 512, 128
_FEW_WINDOWS = 16
"""Of the built-in text, and for calibration."""
_MOST_CHARACTERS = 16 << 20
_CALIBRATION_CHARACTERS = 1 << 20
_CHARACTERS_IN_A_TOKEN = 64
"""Far more than any text averages."""


def write_windows(
    case: Case, dataset: Dataset | None, tokenizer: Any, positions: int | None, folder: Path
) -> tuple[Windows, Scored | None]:
    """Windows don't overlap, and have no start token. The last may be short."""
    length = _length(case, positions)
    if dataset is None:
        text = Path(__file__).with_name("varied.txt").read_text("utf-8")
        scored = calibration = _cut(text, tokenizer, length, "the built-in text")[:_FEW_WINDOWS]
        source, described = "modelrace's built-in text, which is also scored", None
    else:
        assert case.data
        most = case.data.max_samples
        wanted = (most + _FEW_WINDOWS) * length * _CHARACTERS_IN_A_TOKEN if most else math.inf
        text = _start_of(dataset.samples(), min(wanted, _MOST_CHARACTERS + 1))
        every = _cut(text, tokenizer, length, dataset.name)
        if len(text) > _MOST_CHARACTERS and len(every) <= (most or math.inf):
            raise BadInput(
                f"{dataset.name} has more than {_MOST_CHARACTERS:,} characters, the most that are "
                "scored. Give --max-samples a number of windows, such as 16."
            )
        scored = every[:most]
        calibration, source = _for_calibration(case, dataset.name, every, len(scored), tokenizer)
        described = _described(dataset, scored)
    np.save(folder / SCORED_WINDOWS, scored)
    np.save(folder / CALIBRATION_WINDOWS, calibration)
    return Windows(len(scored), scored.shape[1], source), described


def _length(case: Case, positions: int | None) -> int:
    if (length := case.sequence_length) is None:
        usual = _WINDOW if case.data else _BUILT_IN_WINDOW
        return min(usual, positions or usual)
    if length < 2:
        raise BadInput("--sequence-length is the window for perplexity, and must be at least 2.")
    if positions and length > positions:
        raise BadInput(
            f"{case.name} holds {positions:,} tokens at most, not a window of {length:,}."
        )
    return length


def _start_of(pieces: Iterable[Sample], characters: float) -> str:
    kept, count = [], 0
    for piece in pieces:
        kept.append(piece.value[: int(characters - count)])
        if (count := count + len(kept[-1])) >= characters:
            break
    return "".join(kept)


def _cut(text: str, tokenizer: Any, length: int, name: str) -> Array:
    ids = tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
    if len(ids) < 2 or not text.strip():
        raise BadInput(f"There is too little text in {name} to predict one token from another.")
    length = min(length, len(ids))
    ids = ids[:-1] if len(ids) % length == 1 else ids  # one token alone predicts nothing
    filled = np.pad(np.array(ids, np.int32), (0, -len(ids) % length), constant_values=NO_TOKEN)
    return filled.reshape(-1, length)


def _for_calibration(
    case: Case, name: str, every: Array, scored: int, tokenizer: Any
) -> tuple[Array, str]:
    """From --calibration, else a train split, else the windows that aren't scored, else all."""
    assert case.data
    other = open_prose(case.calibration) if case.calibration else None
    if not other and Path(case.data.source).is_dir():
        with contextlib.suppress(BadInput):  # it has splits, and none is for training
            other = open_prose(dataclasses.replace(case.data, training=True))
    if other and (case.calibration or other.name != name):
        text, name = _start_of(other.samples(), _CALIBRATION_CHARACTERS), other.name
        pool = _cut(text, tokenizer, every.shape[1], name)
    else:
        pool = every[scored:] if (every[scored:, -1] != NO_TOKEN).any() else every
    whole = pool[pool[:, -1] != NO_TOKEN]
    chosen = whole[np.random.default_rng(0).permutation(len(whole))[:_FEW_WINDOWS]]
    seen = {window.tobytes() for window in every[:scored]}
    shared = sum(window.tobytes() in seen for window in chosen)
    overlap = (
        f"{'all' if shared == len(chosen) else shared} of them also" if shared else "none of them"
    )
    return chosen, f"{units.plural(len(chosen), 'window')} of {name}, {overlap} scored"


def _described(dataset: Dataset, windows: Array) -> Scored:
    tokens = units.plural(int((windows != NO_TOKEN).sum()), "token")
    method = f"{tokens} in windows of {windows.shape[1]:,}, with no overlap and no start token"
    return Scored(
        name=dataset.name,
        digest=hashlib.sha256(f"{windows.shape}".encode() + windows.tobytes()).hexdigest(),
        samples=len(windows),
        metric=PERPLEXITY,
        method="; ".join([method, *dataset.notes]),
    )
