"""The one greedy loop, which every engine generates with. This module needs no torch."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from modelrace.models.snapshot import Arrays

Array = NDArray[Any]
Step = Callable[[Array, Array, Array], Array]
"""From new ids [batch, new], the mask [batch, all so far] and positions [batch, new] to the last
position's logits [batch, vocabulary]. When the ids are as long as the mask, a new text starts."""

# Far below any attention score, and still within fp16.
_HIDDEN = -3e4


def positions_of(mask: ArrayLike) -> Array:
    """From the mask, or left padding would shift every position."""
    positions: Array = np.maximum(np.cumsum(mask, -1) - 1, 0)
    return positions


def decode(
    step: Step, prompt: Arrays, new_tokens: int, forced: Array | None = None
) -> Iterator[tuple[Array, Array]]:
    """Each new token [batch], with its logits. End-of-text is a token like any other.

    With `forced` [batch, new_tokens], the text goes on with those whatever the model chose.
    """
    ids, mask = prompt
    positions = positions_of(mask)
    for index in range(new_tokens):
        logits = step(ids, mask, positions)
        token = logits.argmax(-1)
        yield token, logits
        ids = np.array(token if forced is None else forced[:, index], np.int64).reshape(-1, 1)
        mask = np.concatenate([mask, np.ones_like(ids)], 1)
        positions = positions[:, -1:] + 1


class Greedy:
    """The unit that is timed: a whole generation. It notes when each first token came."""

    def __init__(self, step: Step, new_tokens: int, prompt: Arrays) -> None:
        self._arguments = step, prompt, new_tokens
        self.first_token_ms: list[float] = []

    def __call__(self) -> Array:
        started = time.perf_counter()
        tokens = (token for token, _ in decode(*self._arguments))
        first = next(tokens)
        self.first_token_ms.append((time.perf_counter() - started) * 1e3)
        return np.stack([first, *tokens], 1)


def fixed_inputs(ids: Array, mask: Array, positions: Array, length: int) -> Arrays:
    """A step's inputs for a cache of `length` slots: ids, attention bias, positions and slots."""
    slots = np.arange(mask.shape[1] - ids.shape[1], mask.shape[1])
    present = np.pad(mask, ((0, 0), (0, length - mask.shape[1]))) > 0
    visible = present[:, None, None, :] & (np.arange(length) <= slots[:, None])
    return [ids, np.where(visible, np.float32(0), np.float32(_HIDDEN)), positions, slots]


def fixed_steps(run: Callable[[Arrays], Array], length: int) -> Step:
    """Such a cache needs no reset: what an earlier text left in it is hidden until overwritten."""
    return lambda ids, mask, positions: run(fixed_inputs(ids, mask, positions, length))
