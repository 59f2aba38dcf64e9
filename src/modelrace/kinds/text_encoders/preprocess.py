"""From a dataset's samples to rows and batches, by the code that a shipped folder runs."""

import dataclasses
import itertools
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from modelrace.datasets.samples import Sample
from modelrace.errors import BadInput
from modelrace.kinds.preprocessor import Preprocessor, RawItems
from modelrace.kinds.text_encoders.predict import Row, Tokens
from modelrace.runner.protocol import report
from modelrace.spec.calls import Arguments
from modelrace.spec.shipping import Definition, ShippedPreprocessing
from modelrace.spec.snapshot import Snapshot

SAMPLE = "Ada took the 9:15 ferry from Oslo, and didn't look back."


@dataclasses.dataclass(frozen=True)
class Part:
    """The value of a sample that stands for one row."""

    item: Any
    row: Row
    whole: Any
    """The value of the sample that it is part of."""


class RowPreprocessor(Preprocessor):
    tokens_class: ClassVar[type[Tokens]]

    def __init__(self, settings: Mapping[str, Any], folder: Path) -> None:
        super().__init__(settings)
        self.tokens = self.tokens_class({"preprocessing": settings}, folder)
        self.sequence_length = self.tokens.longest
        self.items = RawItems("pair" if self.tokens.takes_pairs else "text", lambda item: item)

    def __str__(self) -> str:
        if not self.tokens.slides:
            return f"tokenised at their own lengths, up to {self.sequence_length} tokens"
        overlap = self.settings["overlap"]
        return f"read in windows of up to {self.sequence_length} tokens, which overlap by {overlap}"

    def items_of(self, sample: Sample) -> list[tuple[Any, dict[str, Any]]]:
        """What a shipped `predict` would be given for it: each item, with its options."""
        return [(sample.value, {})]

    def rows_of(self, sample: Sample) -> list[Sample]:
        try:
            parts = [
                Part(item, row, sample.value)
                for item, options in self.items_of(sample)
                for row in self.tokens.rows([item], **options)[0]
            ]
        except TypeError as error:  # the tokenizer's word for a lone surrogate
            raise BadInput(f"{sample.where} holds a character that is not Unicode text.") from error
        return [dataclasses.replace(sample, value=p, continues=p is not parts[-1]) for p in parts]

    def batches(
        self, samples: Iterable[Sample], size: int
    ) -> Iterator[tuple[list[Sample], Arguments]]:
        """Each is padded to its longest row. A short last one is filled up with its last row."""
        remaining = (row for sample in samples for row in self.rows_of(sample))
        while chunk := list(itertools.islice(remaining, size)):
            rows = [each.value.row for each in chunk]
            yield chunk, self.arguments(rows + rows[-1:] * (size - len(rows)))

    def arguments(self, rows: Sequence[Row], length: int = 0) -> Arguments:
        arrays = self.tokens.padded(rows, length)
        return Arguments.of(dict(zip(self.settings["inputs"], arrays, strict=True)))

    def count_cut(self, samples: Iterable[Sample]) -> int:
        cut = 0
        for number, sample in enumerate(samples, 1):
            report("tokenising", number, None)
            cut += sum(
                each.value.row.cut and not each.value.row.first for each in self.rows_of(sample)
            )
        return cut

    def ship(self, snapshot: Snapshot, folder: Path) -> ShippedPreprocessing:
        shutil.copyfile(snapshot.folder / "tokenizer.json", folder / "tokenizer.json")
        prepare, expected = Definition.of(self.tokens_class), self.tokens([SAMPLE])
        return ShippedPreprocessing(prepare, self.settings, ("tokenizers",), SAMPLE, expected)
