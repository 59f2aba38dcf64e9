"""The greedy decode loop, for engines that run a decoder one step at a time. No torch."""

from collections.abc import Callable, Iterator

import numpy as np

from modelrace.spec.arrays import Array, Arrays, positions_of

Step = Callable[[Array, Array, Array], Array]
"""From new ids [batch, new], the mask [batch, all so far] and positions [batch, new] to the last
position's logits [batch, vocabulary]. When the ids are as long as the mask, a new text starts."""

# Far below any attention score, and still within fp16.
_HIDDEN = -3e4


class GreedyDecoder:
    """Generates and scores tokens by calling one step after another."""

    def __init__(self, step: Step) -> None:
        self._step = step

    def generate(self, prompt: Arrays, new_tokens: int) -> Iterator[Array]:
        return (token for token, _ in self.decode(prompt, new_tokens))

    def score(self, prompt: Arrays, tokens: Array) -> Iterator[Array]:
        return (logits for _, logits in self.decode(prompt, tokens.shape[1], tokens))

    def decode(
        self, prompt: Arrays, new_tokens: int, forced: Array | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Each likeliest token with its logits. The text goes on with `forced`, if given."""
        ids, mask = prompt
        positions = positions_of(mask)
        for index in range(new_tokens):
            logits = self._step(ids, mask, positions)
            token = logits.argmax(-1)
            yield token, logits
            ids = np.array(token if forced is None else forced[:, index], np.int64).reshape(-1, 1)
            mask = np.concatenate([mask, np.ones_like(ids)], 1)
            positions = positions[:, -1:] + 1


def fixed_inputs(ids: Array, mask: Array, positions: Array, length: int) -> Arrays:
    """A step's inputs for a cache of `length` slots: ids, attention bias, positions and slots."""
    slots = np.arange(mask.shape[1] - ids.shape[1], mask.shape[1])
    present = np.pad(mask, ((0, 0), (0, length - mask.shape[1]))) > 0
    visible = present[:, None, None, :] & (np.arange(length) <= slots[:, None])
    return [ids, np.where(visible, np.float32(0), np.float32(_HIDDEN)), positions, slots]


def in_chunks(step: Step, most: int) -> Step:
    """For a step that takes only so many new tokens: a longer prompt is read in parts."""

    def chunked(ids: Array, mask: Array, positions: Array) -> Array:
        before = mask.shape[1] - ids.shape[1]
        for start in range(0, ids.shape[1], most):
            part, seen = slice(start, start + most), mask[:, : before + start + most]
            logits = step(ids[:, part].copy(), seen, positions[:, part].copy())
        return logits

    return chunked


def fixed_steps(run: Callable[[Arrays], Array], length: int) -> Step:
    """Such a cache needs no reset: what an earlier text left in it is hidden until overwritten."""
    return lambda ids, mask, positions: run(fixed_inputs(ids, mask, positions, length))
