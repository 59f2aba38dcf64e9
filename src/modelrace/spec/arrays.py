"""NumPy arrays, the form in which inputs and outputs pass between engines and kinds."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Arrays = list[Array]
Runner = Callable[[Arrays], Arrays]


def write_probe(folder: Path, probe: int, inputs: Arrays, outputs: Arrays) -> None:
    write_arrays(folder / f"inputs-{probe}.npz", inputs)
    write_arrays(folder / f"outputs-{probe}.npz", outputs)


def write_arrays(path: Path, arrays: Arrays) -> None:
    np.savez(path, *arrays)


def read_arrays(path: Path) -> Arrays:
    with np.load(path) as archive:
        return [archive[f"arr_{index}"] for index in range(len(archive.files))]


def positions_of(mask: ArrayLike) -> Array:
    """Position ids from an attention mask, so that left padding doesn't shift them."""
    positions: Array = np.maximum(np.cumsum(mask, -1) - 1, 0)
    return positions
