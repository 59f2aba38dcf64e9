"""Labelled batches for training: shuffled, augmented, and the same for the same seed."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader

from modelrace.datasets.spool import Spool
from modelrace.errors import BadInput
from modelrace.kinds.objective import Objective
from modelrace.kinds.preprocessor import Preprocessor
from modelrace.spec.calls import Call


class Batches(torch.utils.data.Dataset[Any]):
    """Indexed by the list of samples that make a batch."""

    def __init__(
        self, spool: Spool, preprocessor: Preprocessor, call: Call, objective: Objective
    ) -> None:
        self._spool, self._preprocessor, self._call = spool, preprocessor, call
        self._objective = objective

    def __len__(self) -> int:
        return len(self._spool)

    def __getitem__(self, indices: Sequence[int]) -> Any:
        samples = [self._spool[index] for index in indices]
        try:
            arguments, labels = self._objective.batch(self._preprocessor, samples)
        except BadInput as error:
            return error  # raised in a worker, it would arrive wrapped in a traceback
        arrays = arguments.arrays()
        return [arrays[place] for place in self._call.places], labels

    def groups(self, size: int, generator: np.random.Generator | None) -> list[np.ndarray]:
        order = generator.permutation(len(self)) if generator else np.arange(len(self))
        # A last batch of one joins the one before: batch norm can't train on a single sample.
        return np.split(order, range(size, len(order) - (size > 1), size))

    def load(
        self, groups: list[np.ndarray], workers: int
    ) -> Iterator[tuple[list[torch.Tensor], torch.Tensor]]:
        loader = DataLoader(
            self,
            batch_size=None,
            sampler=groups,
            num_workers=workers,
            multiprocessing_context="fork" if workers else None,
            generator=torch.Generator(),  # or it would draw from the one that dropout uses
        )
        for batch in loader:
            if isinstance(batch, BadInput):
                raise batch
            yield batch


def augmented(
    images: torch.Tensor, kinds: Sequence[str], generator: np.random.Generator
) -> torch.Tensor:
    """Flip half of the images, and crop each at random from a border an eighth as wide."""
    count, _, height, width = images.shape
    if "flip" in kinds:
        flipped = torch.from_numpy(generator.random(count) < 0.5)
        images = torch.where(flipped[:, None, None, None], images.flip(-1), images)
    if "crop" in kinds:
        rows, columns = height // 8, width // 8
        padded = torch.nn.functional.pad(images, (columns, columns, rows, rows))
        corners = generator.integers(0, (2 * rows, 2 * columns), (count, 2), endpoint=True)
        crops = zip(padded, corners, strict=True)
        images = torch.stack([image[:, y : y + height, x : x + width] for image, (y, x) in crops])
    return images
