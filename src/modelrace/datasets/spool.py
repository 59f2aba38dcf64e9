"""A dataset on disk in a form that can be read in any order, for shuffled training."""

import array
import os
import pickle
from collections.abc import Callable, Container, Iterable
from pathlib import Path

from modelrace.datasets.samples import Dataset, Sample
from modelrace.runner.protocol import report


class Spool:
    """Memory holds eight bytes for each sample. Image files are referred to, not copied."""

    def __init__(
        self,
        dataset: Dataset,
        path: Path,
        chosen: Container[int],
        examples: Callable[[Sample], Iterable[Sample]],
    ) -> None:
        self._offsets = array.array("q", [0])
        with path.open("wb") as file:
            for index, sample in enumerate(dataset.samples()):
                report(f"indexing {dataset.name}", index + 1, None)
                for example in examples(sample) if index in chosen else ():
                    pickle.dump(example, file)
                    self._offsets.append(file.tell())
        self._descriptor = os.open(path, os.O_RDONLY)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> Sample:
        start, end = self._offsets[index], self._offsets[index + 1]
        # pread keeps no position, so forked loader workers can share the file.
        sample: Sample = pickle.loads(os.pread(self._descriptor, end - start, start))
        return sample
