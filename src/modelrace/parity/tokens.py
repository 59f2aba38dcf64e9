"""Comparing a decoder's tokens and log-probabilities with eager's.

Eager's answer is its likeliest tokens at each step, best first, and their log-probabilities: two
arrays of [batch, step, rank]. Logits would not do, since a shared offset would set their scale.
"""

import math

import numpy as np

from modelrace.parity.channels import scale_of
from modelrace.parity.tensors import compare
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.graphs import Decoder
from modelrace.spec.parity import Parity

RANKS = 8
_STRETCH, _LEAST_BROKEN_NATS = 16, 0.5


def likeliest(logits: Array, ranks: int = RANKS) -> tuple[Array, Array]:
    ids = np.argsort(-logits, -1, kind="stable")[:, :ranks]
    return ids, np.take_along_axis(log_probabilities(logits), ids, -1)


def teacher_forced(decoder: Decoder, prompt: Arrays, tokens: Array, ids: Array) -> Arrays:
    """At each step, its own choice, and its log-probabilities of `ids` [batch, step, rank]."""
    chosen, found = [], []
    for index, logits in enumerate(decoder.score(prompt, tokens)):
        report("teacher-forcing", index, tokens.shape[1])
        chosen.append(logits.argmax(-1))
        found.append(np.take_along_axis(log_probabilities(logits), ids[:, index], -1))
    return [np.stack(chosen, 1), np.stack(found, 1)]


def compare_steps(
    decoder: Decoder, prompt: Arrays, expected: Arrays, tolerance: float, where: str
) -> Parity:
    """The decoder is teacher-forced on eager's tokens, so that every step can be compared."""
    ids, wanted = expected
    tokens, found = teacher_forced(decoder, prompt, ids[..., 0], ids)
    parity = compare([wanted], [found], tolerance, where=where)
    return parity + _judge(expected, tokens, tokens != ids[..., 0], tolerance, where)


def compare_low_bit_steps(
    decoder: Decoder, prompt: Arrays, expected: Arrays, tolerance: float, where: str
) -> Parity:
    """A sound model in few bits is far off at the odd step, so the median step is judged.

    A cache may break at any length, so each stretch of steps is judged too, more loosely.
    """
    ids, wanted = expected
    _, found = teacher_forced(decoder, prompt, ids[..., 0], ids)
    parity = compare([wanted], [found], math.inf, where=where)
    if parity.problem:
        return parity
    if (median := float(np.median(np.abs(found - wanted).max(-1))) / scale_of(wanted)) > tolerance:
        problem = f"at the median step{where}, log-probabilities differ by {median:.2g} of their "
        return parity + Parity(problem=f"{problem}scale, over the tolerance of {tolerance:g}")
    steps = least_divergence(wanted, found)
    for start in range(0, steps.shape[1], _STRETCH):
        # The last stretch reaches back, so that no step is judged alone.
        stretch = steps[:, max(0, min(start, steps.shape[1] - _STRETCH)) : start + _STRETCH]
        if (nats := float(stretch.mean())) > max(_LEAST_BROKEN_NATS, 3 * tolerance):
            problem = f"its KL divergence from eager is {nats:.2g} from token {start + 1}{where}"
            return parity + Parity(problem=problem)
    return parity


def least_divergence(wanted: Array, found: Array) -> Array:
    """KL divergence over the tokens on the last axis, with all the others counted as one."""
    rests = (np.log(np.clip(1 - np.exp(x).sum(-1), 1e-9, None)) for x in (wanted, found))
    eager, own = (
        np.append(x, r[..., None], -1) for x, r in zip((wanted, found), rests, strict=True)
    )
    with np.errstate(invalid="ignore"):
        nats: Array = np.where(np.isneginf(eager), 0, np.exp(eager) * (eager - own)).sum(-1)
    return nats


def compare_tokens(expected: Arrays, tokens: Array, tolerance: float, where: str) -> Parity:
    """Each row must be eager's, up to a step where eager itself was all but undecided."""
    eager = expected[0][..., 0]
    if tokens.shape != eager.shape:
        return Parity(problem=f"made {tokens.shape[-1]} tokens{where}, not {eager.shape[-1]}")
    differs = tokens != eager
    return _judge(expected, tokens, differs & (differs.cumsum(1) == 1), tolerance, where)


def _judge(expected: Arrays, tokens: Array, judged: Array, tolerance: float, where: str) -> Parity:
    ids, wanted = expected
    # Both of the two tokens may be off by the tolerance.
    near = 2 * tolerance * scale_of(wanted)
    for row, index in np.argwhere(judged):
        ranks = np.flatnonzero(ids[row, index] == tokens[row, index])
        gap = wanted[row, index, 0] - wanted[row, index, ranks[0] if ranks.size else -1]
        if not gap <= near:
            return Parity(
                problem=f"token {index + 1}{where} is not eager's, whose logit for it is "
                f"{'' if ranks.size else 'at least '}{gap:.2g} lower (a near-tie is {near:.2g})"
            )
    return Parity()


def log_probabilities(logits: Array) -> Array:
    with np.errstate(invalid="ignore"):
        shifted = logits.astype(np.float64) - logits.max(-1, keepdims=True)
        result: Array = shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
    return result


def score_margin(tolerance: float) -> float:
    """How far a score may move, as a share of its scale, where only the choice that it leads to
    is the answer. Rounding alone moves wav2vec2's logits by about the whole tolerance."""
    return min(10 * tolerance, math.sqrt(tolerance))
