"""Example inputs: the user's own, and generated ones of the same form."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn

from modelrace.errors import BadInput, one_line
from modelrace.models.adapter import as_tensors
from modelrace.models.arguments import RandomTexts, arrange, as_arrays
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Arguments, Call
from modelrace.spec.cases import InputShape
from modelrace.spec.targets import callable_in
from modelrace.usercode.importing import UserCode, blame

REAL_BATCHES = 5
"""How many of the user's batches become probes."""

Draw = Callable[[np.random.Generator, bool], Arrays]
"""Makes inputs: floats as standard normal noise. If told to, it leaves token inputs unpadded."""


@dataclass(frozen=True)
class Examples:
    call: Call
    draw: Draw
    real: Sequence[Arrays] = ()
    padded: bool = False
    """Whether its rows are texts that were padded to one length."""


def from_shapes(model: nn.Module, shapes: Sequence[InputShape], batch: int | None) -> Examples:
    try:
        blanks = [np.ones((batch or s.sizes[0], *s.sizes[1:]), s.dtype) for s in shapes]
    except (MemoryError, ValueError) as error:
        raise BadInput(f"Inputs of shape {shapes[0]} don't fit in memory.") from error
    pairs = list(zip(shapes, blanks, strict=True))
    given = Arguments(
        tuple(blank for shape, blank in pairs if not shape.name),
        {shape.name: blank for shape, blank in pairs if shape.name},
    )
    call = arrange(model, given)
    like = [given.arrays()[place] for place in call.places]
    stated = {id(blank): shape.values for shape, blank in pairs}
    ranges = [
        stated[id(array)] or _range_of(model, call, like, index)
        if array.dtype.kind != "f"
        else None
        for index, array in enumerate(like)
    ]

    def draw(generator: np.random.Generator, _: bool) -> Arrays:
        arrays = []
        for array, values in zip(like, ranges, strict=True):
            if values is None:
                arrays.append(generator.standard_normal(array.shape, np.float32))
                continue
            drawn = generator.integers(*values, array.shape, endpoint=True).astype(array.dtype)
            if values == (0, 1) and drawn.ndim > 1:
                # Whichever of the two hides a position, no row of a mask is hidden whole.
                drawn[..., :1], drawn[..., 1:2] = 1, 0
            arrays.append(drawn)
        return arrays

    return Examples(call, draw)


def from_batches(
    model: nn.Module, batches: Sequence[Arguments], random_texts: RandomTexts | None = None
) -> Examples:
    call = arrange(model, batches[0])
    real = [[batch.arrays()[place] for place in call.places] for batch in batches]

    def draw(generator: np.random.Generator, full: bool) -> Arrays:
        if random_texts:
            made = random_texts(generator, len(real[0][0]), full).arrays()
            return [made[place] for place in call.places]
        return [
            generator.standard_normal(array.shape, np.float32)
            if array.dtype.kind == "f"
            else shuffled(array, name, generator)
            for name, array in zip(call.names, real[0], strict=True)
        ]

    return Examples(call, draw, real, padded=random_texts is not None)


def shuffled(array: np.ndarray, name: str, generator: np.random.Generator) -> np.ndarray:
    """Other integers that are as valid as these. A mask's order has a meaning, so it stays."""
    if array.dtype.kind == "b" or "mask" in name.lower():
        return array
    return generator.permutation(array.ravel()).reshape(array.shape)


def read_inputs(source: str, code: UserCode, batch: int | None) -> list[Arguments]:
    """The batches that --inputs gives. With a batch size, its rows are dealt out to fit."""
    function = callable_in(source)
    given = _called(*function, code) if function else [_saved(Path(source))]
    forms = [{p: (a.shape, a.dtype) for p, a in arguments.arrays().items()} for arguments in given]
    if not given or any(form != forms[0] for form in forms):
        raise BadInput(f"{Path(source).name} must give one example or more, all of one shape.")
    if batch is None:
        return given
    return list(itertools.islice((b for one in given for b in _dealt(one, batch)), REAL_BATCHES))


def _saved(path: Path) -> Arguments:
    try:
        if path.suffix.lower() == ".safetensors":
            arrays: dict[str, Any] = load_file(path)
        elif path.suffix.lower() == ".npy":
            arrays = {"arr_0": np.load(path)}
        elif path.suffix.lower() == ".npz":
            with np.load(path) as archive:
                arrays = dict(archive)
        else:
            raise ValueError("it is not .npz, .npy or .safetensors")
        unnamed = [f"arr_{index}" for index in range(len(arrays))]
        args = tuple(arrays.pop(name) for name in unnamed if name in arrays)
        return Arguments(as_arrays(args), as_arrays(arrays))
    except Exception as error:
        raise BadInput(f"Can't read inputs from {path.name}: {one_line(error)}") from error


def _called(file: Path, name: str, code: UserCode) -> list[Arguments]:
    function = code.load(file, name)
    try:
        result = function() if callable(function) else function
        examples = (
            itertools.islice(result, REAL_BATCHES) if isinstance(result, Iterator) else [result]
        )
        return [
            Arguments.of(as_arrays(tuple(one) if isinstance(one, list) else one))
            for one in examples
        ]
    except Exception as error:
        raise BadInput(f"{file.name}:{name} gives no inputs: {blame(error, file)}") from error


def _dealt(given: Arguments, batch: int) -> Iterator[Arguments]:
    rows = {len(array) for array in given.arrays().values() if array.ndim}
    if len(rows) != 1 or 0 in rows:
        raise BadInput("--batch-size needs example inputs that all have the same first axis.")
    (count,) = rows

    def taken(value: Any, start: int) -> Any:
        if isinstance(value, np.ndarray) and value.ndim:
            return value[np.arange(start, start + batch) % count]
        if isinstance(value, Mapping):
            return {key: taken(item, start) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(taken(item, start) for item in value)
        return value

    for start in range(0, count, batch):
        yield Arguments(taken(given.args, start), taken(given.kwargs, start))


def _range_of(model: nn.Module, call: Call, like: Arrays, index: int) -> tuple[int, int]:
    """The whole of the embedding that an integer input indexes. Otherwise 0 and 1, or bytes."""
    dtype = like[index].dtype
    if dtype.kind == "b" or "mask" in call.names[index].lower():
        return 0, 1
    if dtype == np.uint8:
        return 0, 255

    def takes(value: int) -> bool:
        inputs = [np.full_like(a, value) if i == index else a for i, a in enumerate(like)]
        with contextlib.suppress(Exception), torch.no_grad():
            call.run(model, as_tensors(inputs))
            return True
        return False

    tables = [m for m in model.modules() if isinstance(m, nn.Embedding | nn.EmbeddingBag)]
    sizes = sorted({table.num_embeddings for table in tables}, reverse=True)
    if not sizes or takes(sizes[0]):
        return 0, 1
    return 0, next((size - 1 for size in sizes if takes(size - 1)), 1)
