"""Example inputs: the user's own, and generated ones of the same form."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from torch import nn

from modelrace.errors import BadInput
from modelrace.models.arguments import RandomTexts, arrange
from modelrace.models.probing.usage import Role, Use, learn_uses
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.calls import Arguments, Call
from modelrace.spec.input_shapes import Bounds, InputShape

REAL_BATCHES = 5
"""How many of the user's batches become probes. The rest are checked as they are read."""

Draw = Callable[[np.random.Generator, bool], Arrays]
"""Makes inputs: floats as standard normal noise, or uniform in a stated range. If told to, it
leaves token inputs unpadded."""


@dataclass(frozen=True)
class Examples:
    call: Call
    draw: Draw
    uses: Sequence[Use]
    bounds: Sequence[Bounds | None]
    """Each input's range, if the user stated one."""
    real: Sequence[Arrays] = ()
    padded: bool = False
    """Whether its rows are texts that were padded to one length."""
    further: Iterable[Arguments] = ()
    """The batches of --inputs that follow `real`. It can be read once."""
    can_occur: Callable[[Arrays], bool] = lambda _: True
    """False for an edge case that the model's own preprocessing never makes."""


def from_shapes(model: nn.Module, shapes: Sequence[InputShape], batch: int | None) -> Examples:
    try:
        blanks = [
            np.full((batch or s.sizes[0], *s.sizes[1:]), np.clip(1, *s.values or (1, 1)), s.dtype)
            for s in shapes
        ]
    except (MemoryError, ValueError) as error:
        raise BadInput(f"Inputs of shape {shapes[0]} don't fit in memory.") from error
    pairs = list(zip(shapes, blanks, strict=True))
    given = Arguments(
        tuple(blank for shape, blank in pairs if not shape.name),
        {shape.name: blank for shape, blank in pairs if shape.name},
    )
    call = arrange(model, given)
    like = [given.arrays()[place] for place in call.places]
    uses, bounds = learn_uses(model, call, like), _stated_bounds(shapes, call)

    def draw(generator: np.random.Generator, _: bool) -> Arrays:
        return [_drawn(*each, generator) for each in zip(like, uses, bounds, strict=True)]

    return Examples(call, draw, uses, bounds)


def from_batches(
    model: nn.Module,
    batches: Sequence[Arguments],
    random_texts: RandomTexts | None = None,
    shapes: Sequence[InputShape] = (),
) -> Examples:
    call = arrange(model, batches[0])
    real = [[batch.arrays()[place] for place in call.places] for batch in batches]
    uses, bounds = learn_uses(model, call, real[0]), _stated_bounds(shapes, call)

    def draw(generator: np.random.Generator, full: bool) -> Arrays:
        if random_texts:
            made = random_texts(generator, len(real[0][0]), full).arrays()
            return [made[place] for place in call.places]
        return [
            _drawn(array, use, stated, generator)
            if array.dtype.kind == "f"
            else shuffled(array, use, generator)
            for array, use, stated in zip(real[0], uses, bounds, strict=True)
        ]

    return Examples(call, draw, uses, bounds, real, padded=random_texts is not None)


def shuffled(array: Array, use: Use, generator: np.random.Generator, new: bool = False) -> Array:
    """Other integers that are as valid as these. A mask's order has a meaning, so it stays.

    With `new`, some indices are replaced too, since a bag of words doesn't see their order.
    """
    if use.role == Role.MASK:
        return array
    values = generator.permutation(array.ravel())
    if new and use.role == Role.INDEX:
        highest = min(use.highest, np.iinfo(array.dtype).max)
        values[::2] = generator.integers(0, highest, len(values[::2]), endpoint=True)
    return values.reshape(array.shape)


def shape_indices(shapes: Sequence[InputShape], call: Call) -> list[int | None]:
    """For each of the model's inputs, which of the shapes states it."""
    unnamed = [index for index, shape in enumerate(shapes) if not shape.name]
    found: dict[object, int] = {shape.name: index for index, shape in enumerate(shapes)}
    found |= dict(enumerate(unnamed))
    tops = (place[0] for place in call.places)
    return [found.get(top, found.get(name)) for top, name in zip(tops, call.names, strict=True)]


def _stated_bounds(shapes: Sequence[InputShape], call: Call) -> list[Bounds | None]:
    return [None if i is None else shapes[i].values for i in shape_indices(shapes, call)]


def _drawn(like: Array, use: Use, stated: Bounds | None, generator: np.random.Generator) -> Array:
    if like.dtype.kind == "f":
        if stated:
            return np.asarray(generator.uniform(*stated, like.shape), np.float32)
        return generator.standard_normal(like.shape, np.float32)
    low, high = map(int, stated or _usual_bounds(like, use))
    drawn = generator.integers(low, high, like.shape, endpoint=True).astype(like.dtype)
    if (low, high) == (0, 1) and drawn.ndim > 1:
        # Whichever of the two hides a position, no row of a mask is hidden whole.
        drawn[..., :1], drawn[..., 1:2] = 1, 0
    return drawn


def _usual_bounds(like: Array, use: Use) -> Bounds:
    if use.role in (Role.INDEX, Role.LENGTH):
        return int(use.role == Role.LENGTH), min(use.highest, np.iinfo(like.dtype).max)
    return (0, 255) if like.dtype == np.uint8 and use.role != Role.MASK else (0, 1)
