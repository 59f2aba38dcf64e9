"""Reading --inputs: a file of arrays, or the user's function."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.torch import load_file

from modelrace.errors import BadInput, one_line
from modelrace.models.arguments import as_arrays
from modelrace.spec.calls import MOST_YIELDED, Arguments
from modelrace.spec.targets import callable_in
from modelrace.usercode.importing import UserCode, blame


def read_inputs(source: str, code: UserCode, batch: int | None) -> Iterator[Arguments]:
    """Every batch that --inputs gives. With a batch size, its rows are dealt out to fit."""
    function, first = callable_in(source), None
    for number, given in enumerate(_called(*function, code) if function else [_saved(source)], 1):
        form = {place: (array.shape, array.dtype) for place, array in given.arrays().items()}
        first = form if first is None else first
        if form != first:
            raise BadInput(
                f"{Path(source).name} must give examples that are all of one shape, and "
                f"number {number} is unlike the first."
            )
        yield from [given] if batch is None else dealt(given, batch)
    if first is None:
        raise BadInput(f"{Path(source).name} must give one example or more, all of one shape.")


def _saved(source: str) -> Arguments:
    path = Path(source)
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


def _called(file: Path, name: str, code: UserCode) -> Iterator[Arguments]:
    function = code.load(file, name)
    try:
        result = function() if callable(function) else function
        for one in itertools.islice(
            result if isinstance(result, Iterator) else [result], MOST_YIELDED
        ):
            yield Arguments.of(as_arrays(tuple(one) if isinstance(one, list) else one))
    except Exception as error:
        raise BadInput(f"{file.name}:{name} gives no inputs: {blame(error, file)}") from error


def dealt(given: Arguments, batch: int) -> Iterator[Arguments]:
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
