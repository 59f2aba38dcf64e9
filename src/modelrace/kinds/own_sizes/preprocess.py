"""From samples to rows of one input each, by the code that a shipped folder runs."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from modelrace.datasets.samples import Sample
from modelrace.errors import BadInput
from modelrace.kinds.preprocessor import Preprocessor
from modelrace.spec.arrays import Array
from modelrace.spec.calls import Arguments
from modelrace.spec.snapshot import Axis


@dataclasses.dataclass(frozen=True)
class Part:
    """The value of a sample that stands for one row."""

    array: Array
    """The model's input, without a batch axis."""
    length: int
    """In tokens, pixels or ms."""
    whole: Any = None
    """The value of the sample that it is part of."""
    placement: Any = None


class PartPreprocessor(Preprocessor):
    axes: tuple[Axis, ...] = ()
    """Along which its inputs differ in size."""
    lengths_vary = True

    def parts_of(self, value: Any, where: str) -> list[Part]:
        raise NotImplementedError

    def made_up(self) -> list[Sample]:
        """At least five ordinary samples, for a race with no data or too little."""
        raise NotImplementedError

    def edge_cases(self) -> dict[str, Array]:
        """By name, inputs such as silence."""
        return {}

    def other_sizes(self, usual: Sample) -> dict[str, Array]:
        """By name, inputs at the ends of `axes`."""
        return {}

    def rows_of(self, sample: Sample) -> list[Sample]:
        try:
            parts = self.parts_of(sample.value, sample.where)
        except ValueError as error:
            raise BadInput(f"Can't preprocess {sample.where}: {error}") from error
        return [dataclasses.replace(sample, value=p, continues=p is not parts[-1]) for p in parts]

    def batches(
        self, samples: Iterable[Sample], size: int
    ) -> Iterator[tuple[list[Sample], Arguments]]:
        remaining = (row for sample in samples for row in self.rows_of(sample))
        while chunk := list(itertools.islice(remaining, size)):
            yield chunk, Arguments.of(batch_of([row.value.array for row in chunk], size))


def batch_of(arrays: Sequence[Array], size: int) -> Array:
    """A short one is filled up with its last row."""
    return np.stack([*arrays[:size], *[arrays[-1]] * (size - len(arrays))])
