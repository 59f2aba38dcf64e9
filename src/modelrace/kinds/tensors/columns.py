"""Feeding a table's columns of numbers to a model."""

import itertools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modelrace.datasets import naming
from modelrace.datasets.samples import Dataset, Sample
from modelrace.errors import BadInput
from modelrace.kinds.preprocessor import Preprocessor, RawItems
from modelrace.kinds.tensors.predict import from_rows, row_vector
from modelrace.models.arguments import arrange
from modelrace.models.sources.built import Built
from modelrace.spec.cases import Case
from modelrace.spec.shipping import Definition, ShippedPreprocessing
from modelrace.spec.snapshot import Snapshot
from modelrace.usercode.importing import blame


class Columns(Preprocessor):
    """A row becomes one vector."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self._columns: list[str] = settings["columns"]
        row = {name: index + 0.5 for index, name in enumerate(self._columns)}
        self.items = RawItems("row", lambda row: row, lambda _: (json.dumps(row), row))

    def __str__(self) -> str:
        count, names = len(self._columns), naming.listed(self._columns)
        return f"{count:,} column{'s' * (count > 1)} as one vector ({names})"

    def apply(self, sample: Sample) -> Any:
        row = sample.value if isinstance(sample.value, Mapping) else [sample.value]
        return row_vector(row, self._columns)

    def ship(self, snapshot: Snapshot, folder: Path) -> ShippedPreprocessing:
        raw, expected = self.shipped_sample(snapshot, folder)
        settings = {"columns": self._columns}
        return ShippedPreprocessing(Definition.of(from_rows), settings, (), raw, expected)


def plan_columns(case: Case, built: Built, dataset: Dataset) -> dict[str, Any]:
    """A model that takes the columns one by one, by name or in a dict, gets them so."""
    batch = built.batch_size(case)
    if not _failure(built, dataset, Preprocessor({}), batch):
        return {}
    columns = list(dataset.number_columns)
    if built.columns:
        spelt = {naming.plain(name): name for name in columns}
        trained = [naming.plain(name) for name in built.columns]
        if differing := sorted(spelt.keys() ^ trained):
            raise BadInput(
                f"{case.name} was trained on other columns than {dataset.name} has: "
                f"{naming.listed(differing)}. Name the inputs with --set input_column=A,B."
            )
        columns = [spelt[name] for name in trained]
    preprocessor = Columns({"columns": columns})
    if error := _failure(built, dataset, preprocessor, batch):
        raise BadInput(
            f"{case.name} fails on the rows of {dataset.name}, with {preprocessor}: "
            f"{blame(error, case.target.file)}. Choose the columns with --set input_column=A,B "
            "and --set label_column=NAME."
        )
    return {"columns": columns}


def _failure(
    built: Built, dataset: Dataset, preprocessor: Preprocessor, batch: int
) -> Exception | None:
    import torch

    from modelrace.models.adapter import as_tensors

    is_lone = len(dataset.number_columns) == 1 and not isinstance(preprocessor, Columns)
    size = max(batch, 2 if is_lone else 1)  # one number for one row would pass for a vector
    ((_, arguments),) = preprocessor.batches(itertools.islice(dataset.samples(), size), size)
    try:
        call, arrays = arrange(built.model, arguments), arguments.arrays()
        with torch.no_grad():
            call.run(built.model, as_tensors([arrays[place] for place in call.places]))
    except Exception as error:
        return error
    return None
