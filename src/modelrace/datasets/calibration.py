"""Reading the stored samples that int8 ranges are measured on. No torch."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from modelrace.runner.protocol import report
from modelrace.spec.arrays import Array, Arrays, read_arrays

WINDOWS_FILE, IMPORTANCE_FILE = "windows.npy", "importance.npz"


@dataclass(frozen=True)
class Calibration:
    folder: Path
    batches: int
    samples: int
    source: str
    """What they are, in words."""
    real: bool
    decides: int | None
    """The output that holds class scores, if one does."""
    labels: list[int] | None
    features: int | None = None
    """The output that holds feature vectors, if one does."""
    scorable: bool = False
    """Whether the labels are saved, for a metric that `labels` won't do for."""
    has_samples: bool = False
    """Whether the samples are saved whole instead, since one may be several rows."""

    def saved_labels(self, index: int) -> Arrays:
        return read_arrays(self.folder / f"labels-{index}.npz")

    def windows(self) -> Array:
        """For a decoder: token ids, [window, token]."""
        ids: Array = np.load(self.folder / WINDOWS_FILE)
        return ids

    def importance(self) -> dict[str, Array]:
        """For a decoder: the mean square of each input channel, by the name of the linear layer."""
        with np.load(self.folder / IMPORTANCE_FILE) as archive:
            return dict(archive)

    def inputs(self, index: int) -> Arrays:
        return read_arrays(self.folder / f"inputs-{index}.npz")

    def expected(self, index: int) -> Arrays:
        return read_arrays(self.folder / f"outputs-{index}.npz")

    def each(self, most: int | None = None) -> Iterator[Arrays]:
        """The batches are in random order, so the first few are a fair sample too."""
        count = min(self.batches, most or self.batches)
        for index in range(count):
            report("calibrating", index, count)
            yield self.inputs(index)
