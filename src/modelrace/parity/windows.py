"""Comparing a decoder's whole distribution with eager's, at every token of a window of text."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from modelrace.parity.tokens import RANKS, log_probabilities
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Array
from modelrace.spec.graphs import Decoder

_LOG_PROBABILITIES, _LIKELIEST = "log-probabilities.npy", "likeliest.npy"


class TokenFigures(NamedTuple):
    """Each is [batch, prediction]."""

    loss: Array
    divergence: Array
    agrees: Array
    difference: Array
    """The largest, among the log-probabilities of eager's likeliest tokens."""
    scale: Array
    """The largest magnitude among those."""


def has_reference(folder: Path) -> bool:
    return (folder / _LIKELIEST).exists()


def write_reference(one_pass: Callable[[Array], Array], ids: Array, folder: Path) -> TokenFigures:
    """Eager's predictions go through a file: those of one window may take 300 MB."""
    table: Array | None = None
    likeliest = np.zeros((*ids[:, 1:].shape, RANKS), np.int64)
    for row, window in enumerate(ids):
        logits = one_pass(window[:-1])
        if table is None:
            shape = (len(ids), *logits.shape)
            table = np.lib.format.open_memmap(folder / _LOG_PROBABILITIES, "w+", np.float32, shape)
        for index, each in enumerate(logits):
            report("eager's predictions", index, len(logits))
            table[row, index] = log_probabilities(each)
            likeliest[row, index] = np.argpartition(each, -RANKS)[-RANKS:]
    assert table is not None
    np.save(folder / _LIKELIEST, likeliest)
    loss = -np.take_along_axis(table, ids[:, 1:, None], -1)[..., 0].astype(np.float64)
    zeros = np.zeros_like(loss)
    return TokenFigures(loss, zeros, zeros + 1, zeros.copy(), zeros + 1)


def compare_window(decoder: Decoder, ids: Array, folder: Path) -> TokenFigures:
    """Token by token through the decoder's cache, as it generates. `ids` may be cut short."""
    table = np.load(folder / _LOG_PROBABILITIES, mmap_mode="r")
    likeliest, steps = np.load(folder / _LIKELIEST), []
    prompt = [ids[:, :1].copy(), np.ones((len(ids), 1), np.int64)]
    for index, logits in enumerate(decoder.score(prompt, ids[:, 1:])):
        report("teacher-forcing", index, ids.shape[1] - 1)
        own, eager = log_probabilities(logits), np.asarray(table[:, index])
        found, wanted = (np.take_along_axis(x, likeliest[:, index], -1) for x in (own, eager))
        with np.errstate(invalid="ignore"):
            divergence = np.where(np.isneginf(eager), 0, np.exp(eager) * (eager - own)).sum(-1)
        loss = -own[np.arange(len(ids)), ids[:, index + 1]]
        agrees = own.argmax(-1) == eager.argmax(-1)
        steps.append([loss, divergence, agrees, np.abs(found - wanted).max(-1), -wanted.min(-1)])
    return TokenFigures(*np.stack(steps, -1))
