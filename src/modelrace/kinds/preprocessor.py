"""From a dataset's samples to a model's batches. No torch."""

import itertools
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.datasets.samples import Picture, Sample
from modelrace.errors import BadInput
from modelrace.kinds.predict import from_arrays
from modelrace.models.arguments import RandomTexts, as_arrays, stacked
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.calls import Arguments
from modelrace.spec.shipping import Definition, ShippedPreprocessing
from modelrace.spec.snapshot import Snapshot
from modelrace.usercode.importing import blame


@dataclass(frozen=True)
class RawItems:
    """What a shipped predict.py is given."""

    name: str
    open: Callable[[Any], Any]
    """From an item to what a user's own preprocessing function takes."""
    write_sample: Callable[[Path], tuple[str, Any]] | None = None
    """Makes one up in this folder. Gives it as predict.py takes it, and as a Sample holds it."""


def _open_arrays(file: Any) -> Any:
    found = np.load(file)
    return found if isinstance(found, np.ndarray) else dict(found)


class Preprocessor:
    """Takes a sample's arrays as they are. A kind's subclass overrides `apply` and `ship`."""

    items = RawItems("arrays", _open_arrays)
    sequence_length: int | None = None
    random_texts: RandomTexts | None = None
    sizes_vary = False
    differences_shown = 10
    _blamed: Path | None = None
    """The user's file, if that does the work."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = settings
        self._form: object = None

    def __str__(self) -> str:
        return "used as they are"

    def apply(self, sample: Sample) -> Any:
        return sample.value

    def count_cut(self, samples: Iterable[Sample]) -> int:
        """How many are too long for the model's input."""
        return 0

    def rows_of(self, sample: Sample) -> list[Sample]:
        """A query is a row for each passage, and a long text one for each window."""
        return [sample]

    def joined(self, rows: Sequence[Sample], outputs: Sequence[Arrays]) -> Arrays:
        """A sample's outputs as its metric takes them, from those of each of its rows."""
        return outputs[0]

    def describe(self, rows: Sequence[Sample], own: Arrays, eager: Arrays) -> dict[str, Any]:
        """Two `joined` answers to a sample, as docs/store.md describes a file of differences."""
        raise NotImplementedError

    def made_up_batch(self, size: int) -> Arguments | None:
        """For a race with neither data nor shapes."""
        return None

    def ship(self, snapshot: Snapshot, folder: Path) -> ShippedPreprocessing:
        return ShippedPreprocessing(Definition.of(from_arrays))

    def batches(
        self, samples: Iterable[Sample], size: int
    ) -> Iterator[tuple[list[Sample], Arguments]]:
        """Shapes are static, so a short last batch is filled up with its last sample."""
        remaining = iter(samples)
        while chunk := list(itertools.islice(remaining, size)):
            inputs = [self.input_of(sample) for sample in chunk]
            yield chunk, Arguments.of(stacked(inputs + inputs[-1:] * (size - len(chunk))))

    def input_of(self, sample: Sample) -> Any:
        """Arrays with no batch axis, alone or in a tuple or dict."""
        try:
            value = as_arrays(self.apply(sample), numbers_too=True)
        except BadInput:
            raise
        except Exception as error:
            cause = blame(error, self._blamed)
            raise BadInput(f"Can't preprocess {sample.where}: {cause}") from error
        form = {p: (a.shape, a.dtype.name) for p, a in Arguments.of(value).arrays().items()}
        self._form = self._form or form
        if form != self._form and not self.sizes_vary:
            shapes = ", ".join(f"{dtype} {shape}" for shape, dtype in form.values())
            raise BadInput(
                f"{sample.where} is {shapes}, unlike the samples before it. Exports have static "
                "shapes: pad or resize every sample to one."
            )
        return value

    def label_of(self, sample: Sample) -> Any:
        mask = sample.label
        if isinstance(mask, Picture):
            mask = np.asarray(mask.open(sample.where)).astype(np.int64)
        if not (isinstance(mask, np.ndarray) and mask.ndim > 1 and mask.dtype.kind in "biu"):
            return mask
        if self.settings.get("white_masks"):  # 255 is class 1 then, and not a pixel to ignore
            mask = (mask > 0).astype(np.int64)
        return self.fit_mask(mask)

    def fit_mask(self, mask: Array) -> Array:
        return mask

    def shipped_sample(self, snapshot: Snapshot, folder: Path) -> tuple[str | None, Arrays]:
        """A made-up item, and the inputs that scoring makes of it, for predict.py to check."""
        if self.items.write_sample is None:
            return None, []
        raw, value = self.items.write_sample(folder)
        try:
            ((_, arguments),) = self.batches([Sample("the sample", value)], 1)
        except BadInput:  # the user's function may take only samples like its own
            traceback.print_exc()
            return None, []
        arrays, places = arguments.arrays(), snapshot.behaviour.call.places
        # A model that was raced on noise may take its one input by name.
        return raw, [arrays[place] for place in places] if len(arrays) > 1 else [*arrays.values()]
