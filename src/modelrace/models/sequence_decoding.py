"""An encoder-decoder's greedy search, for engines that run one step at a time. No torch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from modelrace.parity.tokens import log_probabilities
from modelrace.spec.arrays import Array, Runner
from modelrace.spec.graphs import DECODER, ENCODER, MAIN, Search

Continue = Callable[[Sequence[int]], Array]
"""Adds these tokens to the text so far, and gives the logits [vocabulary] of the next."""
Start = Callable[[Array], Continue]
"""Encodes a source."""


class StepDecoder:
    """A `SequenceDecoder` that calls one step after another."""

    def __init__(self, start: Start) -> None:
        self._start = start

    def generate(
        self, source: Array, search: Search, count: int, scores: list[float] | None = None
    ) -> list[int]:
        step, tokens, fed = self._start(source), list(search["prompt"]), 0
        if languages := search["languages"]:
            tokens[1], fed = languages[step(tokens[:1])[languages].argmax()], 1
        suppressed = np.array(search["suppressed"], np.int64)
        for index in range(count):
            logits, fed = step(tokens[fed:]), len(tokens)
            allowed = logits.copy()
            allowed[suppressed] = -np.inf
            if not index:
                allowed[search["suppressed_first"]] = -np.inf
            tokens.append(int(allowed.argmax()))
            if scores is not None:
                scores.append(float(log_probabilities(logits)[tokens[-1]]))
            if tokens[-1] in search["ends"]:
                break
        return tokens

    def score(self, source: Array, tokens: list[int], given: int) -> list[float]:
        step = self._start(source)
        steps = (step(tokens[0 if n == given else n - 1 : n]) for n in range(given, len(tokens)))
        return [float(log_probabilities(x)[t]) for x, t in zip(steps, tokens[given:], strict=True)]


def two_graphs(encoder: Runner, decoder: Runner) -> Start:
    def start(source: Array) -> Continue:
        cross = list(encoder([source]))
        past = [np.zeros((*each.shape[:2], 0, each.shape[3]), each.dtype) for each in cross]

        def step(tokens: Sequence[int]) -> Array:
            nonlocal past
            for token in tokens:
                logits, *past = decoder([np.array([[token]], np.int64), *past, *cross])
            return np.asarray(logits[0])

        return step

    return start


def decoder_among(graphs: Mapping[str, Any]) -> Any:
    """An engine's own, or one that runs the two graphs that it exported."""
    if MAIN in graphs:
        return graphs[MAIN]
    return StepDecoder(two_graphs(graphs[ENCODER], graphs[DECODER]))


def without_end(search: Search) -> Search:
    """So that every contestant makes the same number of tokens."""
    return search | {"suppressed": [*search["suppressed"], *search["ends"]]}  # type: ignore[return-value,unused-ignore]
