"""Scoring generators on windows of text: perplexity, and how far they are from eager."""

import math
import shutil
from typing import Any

import numpy as np

from modelrace.evaluation.bootstrap import paired_interval
from modelrace.kinds.metrics import Resampled
from modelrace.parity.windows import TokenFigures
from modelrace.runner.protocol import scratch
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.parity import Parity
from modelrace.spec.scores import Score
from modelrace.spec.snapshot import NO_TOKEN, SCORED_WINDOWS, Snapshot

_EAGERS_CACHED_TOKENS = 128
_BLOCK = 64
"""Neighbouring tokens are alike, so the bootstrap draws blocks of them."""
_LARGEST_LOSS = 80


class _Perplexity(Resampled):
    def numbers_of(self, outputs: Arrays, label: Any) -> Any:
        return outputs[0].sum(), outputs[0].size

    def value_of(self, table: Array) -> float:
        loss, tokens = table.sum(0)
        return math.exp(min(loss / tokens, _LARGEST_LOSS)) if np.isfinite(loss) else math.nan


class WindowScorer:
    """Has the methods of `Scorer`. A sample is a window."""

    def __init__(self, snapshot: Snapshot, gated: bool) -> None:
        self._windows = snapshot.window_ids(SCORED_WINDOWS)[: snapshot.windows_to_score(gated)]
        self._batch, self._folder = snapshot.behaviour.batch_size, scratch() / "eager"
        self._start = self._read = 0
        self._figures: dict[str, list[TokenFigures]] = {}
        self._parities: dict[str, list[Parity]] = {}

    def next_batches(self) -> tuple[list[Arrays], int, str]:
        self._start, self._read = self._read, min(self._read + self._batch, len(self._windows))
        shutil.rmtree(self._folder, ignore_errors=True)
        if self._start == self._read:
            return [], self._read, ""
        self._folder.mkdir()
        rows = np.arange(self._start, self._start + self._batch).clip(max=self._read - 1)
        ids = self._windows[rows]
        ids = ids[:, (ids != NO_TOKEN).any(0)].clip(min=0).copy(order="C")
        checked = 0 if self._start else _EAGERS_CACHED_TOKENS
        inputs = [ids, np.array(str(self._folder)), np.array(checked)]
        return [inputs], self._read, f"window {self._start + 1}"

    def add(self, name: str, answers: list[Arrays], tolerance: float, strict: bool) -> None:
        for row, window in enumerate(range(self._start, self._read)):
            count = (self._windows[window] != NO_TOKEN).sum() - 1
            figures = TokenFigures(*(array[row, :count] for array in answers[0]))
            self._figures.setdefault(name, []).append(figures)
            self._parities.setdefault(name, []).append(_parity(figures, tolerance, window))

    def score(self, name: str) -> Score:
        windows, parities = self._figures[name], self._parities[name]
        own, eager = (_perplexity_of(w) for w in (windows, next(iter(self._figures.values()))))
        whole = TokenFigures(*map(np.concatenate, zip(*windows, strict=True)))
        blocks = sum(math.ceil(each.loss.size / _BLOCK) for each in windows)
        is_finite = np.isfinite(whole.loss).all() and np.isfinite(whole.divergence).all()
        return Score(
            samples=len(windows),
            value=own.value() if is_finite else None,
            accuracy=None,
            agreement=float(whole.agrees.mean()),
            differing=sum(parity.problem is not None for parity in parities),
            parity=sum(parities, Parity()),
            direction=-1,
            change=paired_interval(own, eager, blocks) if is_finite else None,
            unscored=None if is_finite else "its log-probabilities are not all finite",
            kl_divergence=max(0.0, float(whole.divergence.mean())) if is_finite else None,
            eager_value=eager.value(),
            tokens=whole.loss.size,
        )

    def differences(self, name: str) -> list[dict[str, Any]]:
        return []

    def first_wrong(self, name: str) -> Arrays | None:
        wrong = (w for w, p in zip(self._windows, self._parities[name], strict=True) if p.problem)
        texts = (ids[None, ids != NO_TOKEN] for ids in wrong)
        return next(([ids, np.ones_like(ids)] for ids in texts), None)


def _perplexity_of(windows: list[TokenFigures]) -> _Perplexity:
    metric = _Perplexity()
    for figures in windows:
        for start in range(0, figures.loss.size, _BLOCK):
            metric.add([figures.loss[start : start + _BLOCK]], None)
    return metric


def _parity(figures: TokenFigures, tolerance: float, window: int) -> Parity:
    shares, problem = figures.difference / figures.scale.max(), None
    if (wrong := np.flatnonzero(~(shares <= tolerance))).size:
        problem = (
            f"after {wrong[0] + 1} tokens of window {window + 1}, log-probabilities first differ "
            f"from those of eager without a cache. They do by up to {shares.max():.2g} of their "
            f"scale, over the tolerance of {tolerance:g}"
        )
    finite = np.isfinite(shares)
    most, total = figures.difference[finite].max(initial=0), figures.difference[finite].sum()
    worst = shares[finite].max(initial=0)
    return Parity(float(most), float(worst), float(total), int(finite.sum()), problem)
