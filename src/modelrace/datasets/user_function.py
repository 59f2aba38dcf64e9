"""A dataset that the user's own function returns."""

import random
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.data import DataLoader, IterableDataset

from modelrace.datasets import naming
from modelrace.datasets.samples import Dataset, Picture, Sample
from modelrace.errors import BadInput
from modelrace.spec.cases import Data
from modelrace.usercode.importing import UserCode, blame


def read(file: Path, name: str, code: UserCode, data: Data) -> Dataset:
    source, label = code.load(file, name), f"{file.name}:{name}"

    def samples() -> Iterator[Sample]:
        # So that a random split or shuffle gives the same samples on every pass.
        random.seed(0)
        np.random.seed(0)
        torch.manual_seed(0)
        number = 0
        try:
            for number, item in enumerate(_items(source() if callable(source) else source), 1):
                yield Sample(f"{label}, sample {number}", *map(_plain, _parts(item, data)))
        except Exception as error:
            raise BadInput(f"{label} fails at sample {number + 1}: {blame(error, file)}") from error

    return Dataset(label, samples)


def _items(source: Any) -> Iterable[Any]:
    if isinstance(source, DataLoader) and source.drop_last:
        raise ValueError("drop_last would leave samples out; turn it off, or return the dataset")
    if isinstance(source, DataLoader) and (source.batch_size or source.batch_sampler):
        return (item for batch in source for item in _unbatched(batch))
    if isinstance(source, torch.utils.data.Dataset) and not isinstance(source, IterableDataset):
        return (source[index] for index in range(len(source)))  # type: ignore[arg-type]
    if isinstance(source, tuple) and all(isinstance(p, np.ndarray | torch.Tensor) for p in source):
        return zip(*source, strict=True)
    if isinstance(source, Mapping | str) or not isinstance(source, Iterable):
        raise TypeError(f"it gave a {type(source).__name__}, not a dataset of (input, label) pairs")
    return source


def _unbatched(batch: Any) -> Iterator[Any]:
    def is_column(part: Any) -> bool:
        return isinstance(part, list | tuple) and all(isinstance(item, str) for item in part)

    batch = dict(batch) if isinstance(batch, Mapping) else batch
    for index in range(len(tree_leaves(batch, is_column)[0])):
        yield tree_map(lambda column: column[index], batch, is_leaf=is_column)  # noqa: B023


def _parts(item: Any, data: Data) -> tuple[Any, Any]:
    """A sample's input and label."""
    if isinstance(item, Mapping):
        label = data.label_column or naming.first_named(naming.LABELS, list(item))
        inputs = {key: item[key] for key in data.input_columns or item if key != label}
        value = next(iter(inputs.values())) if len(inputs) == 1 else inputs
        return value, item[label] if label else None
    if isinstance(item, tuple | list) and len(item) > 1:
        return item[0] if len(item) == 2 else tuple(item[:-1]), item[-1]
    return item[0] if isinstance(item, tuple | list) else item, None


def _plain(value: Any) -> Any:
    if isinstance(value, Image.Image):
        return Picture(value)
    if isinstance(value, torch.Tensor):
        return value.numpy(force=True)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list) and all(isinstance(item, int | float) for item in value):
        return np.asarray(value)
    return tuple(map(_plain, value)) if isinstance(value, list | tuple) else value
