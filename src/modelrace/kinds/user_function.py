"""Preprocessing by the user's own function, which a shipped folder gets as a pickle."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.datasets.samples import Picture, Sample
from modelrace.errors import BadInput
from modelrace.kinds.predict import from_function
from modelrace.kinds.preprocessor import Preprocessor, RawItems
from modelrace.models.arguments import as_arrays, stacked
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Arguments
from modelrace.spec.shipping import Definition, ShippedPreprocessing
from modelrace.spec.snapshot import Snapshot
from modelrace.spec.targets import callable_in
from modelrace.usercode.importing import UserCode


class UserFunction(Preprocessor):
    def __init__(self, settings: Mapping[str, Any], items: RawItems, code: UserCode) -> None:
        super().__init__(settings)
        own = callable_in(settings["function"])
        if own is None:
            raise BadInput(f"preprocess takes file.py:CALLABLE, not '{settings['function']}'.")
        self.items, self._blamed, self._file_name = items, own[0], own[0].name
        self._function = code.load(*own)

    def __str__(self) -> str:
        return f"preprocessed by {Path(self.settings['function']).name}"

    def apply(self, sample: Sample) -> Any:
        value = sample.value
        if isinstance(value, Picture):
            value = self.items.open(value.open(sample.where))
        return self._function(value)

    def ship(self, snapshot: Snapshot, folder: Path) -> ShippedPreprocessing:
        return ship_function(self, self._function, self._file_name, snapshot, folder)


def ship_function(
    preprocessor: Preprocessor,
    function: Callable[[Any], Any],
    name: str,
    snapshot: Snapshot,
    folder: Path,
) -> ShippedPreprocessing:
    from modelrace.usercode.pickling import pickle_with_code

    raw, expected = preprocessor.shipped_sample(snapshot, folder)
    places, open_item = snapshot.behaviour.call.places, preprocessor.items.open

    def prepare(items: Sequence[Any]) -> Arrays:
        batch = stacked([as_arrays(function(open_item(item)), numbers_too=True) for item in items])
        arrays = Arguments.of(batch).arrays()
        return [arrays[place] for place in places]

    spread = max((float(np.ptp(a)) for a in expected if a.dtype.kind == "f"), default=0.0)
    needed = tuple(pickle_with_code(prepare, folder / "preprocess.pkl"))
    return ShippedPreprocessing(
        Definition.of(from_function), {"function": name}, needed, raw, expected, 0.02 * spread
    )
