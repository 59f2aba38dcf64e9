"""The batches that a text encoder is exported from, checked on and timed on."""

import dataclasses
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from modelrace.datasets.samples import draw
from modelrace.datasets.survey import Survey
from modelrace.errors import BadInput
from modelrace.kinds.text_encoders.predict import Row
from modelrace.kinds.text_encoders.preprocess import SAMPLE, Part, RowPreprocessor
from modelrace.kinds.timed_items import fair_quantiles
from modelrace.models.adapter import as_tensors, output_arrays
from modelrace.models.axes import with_axes
from modelrace.models.axis_finding import batch_bounds
from modelrace.models.examples import REAL_BATCHES, Examples, from_batches
from modelrace.models.probes import Probe
from modelrace.models.sources.built import Built
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Array
from modelrace.spec.calls import Arguments
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import RESIZED, Axis, Behaviour
from modelrace.usercode.importing import blame

_DRAWN_ROWS = 4096
_TOKENS_WITHOUT_DATA = 128
_TIMED_BATCHES = (128, 64, 32, 16)
# Tokens times parameters: a few seconds of a CPU, which each process spends on warming up.
_TIMED_WORK = 1e11
_TOKENS_IN_A_PROBE = 1024


@dataclasses.dataclass(frozen=True, kw_only=True)
class TextExamples(Examples):
    lengths: "Lengths"


class Lengths:
    def __init__(
        self, case: Case, built: Built, preprocessor: RowPreprocessor, survey: Survey | None
    ) -> None:
        self._case, self._model, self._batch = case, built.model, built.batch_size(case)
        self._preprocessor, self._tokens = preprocessor, preprocessor.tokens
        self._drawn = _drawn_parts(preprocessor, survey) if survey else []
        tokenizer = self._tokens.tokenizer
        special = [n for n, token in tokenizer.get_added_tokens_decoder().items() if token.special]
        self._vocabulary = np.setdiff1d(np.arange(tokenizer.get_vocab_size(False)), special)
        self._template = self._tokens.encoded([("a", "a") if self._tokens.takes_pairs else "a"])[0]

    def examples(self) -> TextExamples:
        """Of the median length, or without data of --sequence-length."""
        first = self._start_at(0.5)
        starts = (first - number * self._batch for number in range(REAL_BATCHES))
        real = [[part.row for part in self._parts_from(start)] for start in starts if self._drawn]
        length = min(self._case.sequence_length or _TOKENS_WITHOUT_DATA, self._tokens.longest)
        length = max(length, self._tokens.shortest)
        length = max((len(row.ids) for rows in real for row in rows), default=length)

        def random_texts(generator: np.random.Generator, batch: int, full: bool) -> Arguments:
            counts = [length if full else generator.integers(length) + 1 for _ in range(batch)]
            words = (generator.choice(self._vocabulary, count) for count in counts)
            return self._preprocessor.arguments([*map(self._row_of, words)], length)

        batches = [self._preprocessor.arguments(rows, length) for rows in real]
        batches = batches or [random_texts(np.random.default_rng(0), self._batch, True)]
        found = from_batches(self._model, batches, random_texts)
        found = found if real else dataclasses.replace(found, real=())
        if None in self._template.sequence_ids:  # with special tokens, no row is all padding
            mask = found.call.names.index("attention_mask")
            found = dataclasses.replace(found, can_occur=lambda each: all(map(any, each[mask])))
        return TextExamples(**vars(found), lengths=self)

    def timed(self) -> list[list[Part]]:
        """Batches at even quantiles of the length, in an order of which any run is a fair mix."""
        if not self._drawn:
            return []
        tokens = self._batch * np.mean([len(part.row.ids) for part in self._drawn])
        work = tokens * sum(parameter.numel() for parameter in self._model.parameters())
        count = next((n for n in _TIMED_BATCHES if n * work <= _TIMED_WORK), _TIMED_BATCHES[-1])
        return [self._parts_from(self._start_at(each)) for each in fair_quantiles(count)]

    def open_axes(self, probes: list[Probe], behaviour: Behaviour) -> tuple[list[Probe], Behaviour]:
        """With probes at each bound, and an example that freezes neither size nor padding."""
        low, high = batch_bounds(self._case, self._batch)
        shortest, longest = self._tokens.shortest, self._tokens.longest
        usual = min(longest, max(behaviour.inputs[0].shape[1], shortest, 8))
        long_rows = int(np.clip(_TOKENS_IN_A_PROBE // longest, low, high))
        mixed = [
            np.linspace(n, 1, rows).astype(int) for n, rows in ((usual, high), (longest, long_rows))
        ]
        sizes: list[Any] = [[shortest] * low, [(usual + longest) // 2 | 1] * low, *mixed]
        resized = [self._probe(behaviour, np.minimum(lengths, longest)) for lengths in sizes]
        example = self._probe(behaviour, np.linspace(usual - 1, usual, max(2, low)).astype(int))
        inputs = range(len(behaviour.inputs))
        axes = (
            Axis("batch", low, high, tuple((index, 0) for index in inputs)),
            Axis("sequence", shortest, longest, tuple((index, 1) for index in inputs)),
        )
        return with_axes(probes, behaviour, axes, example, resized)

    def _probe(self, behaviour: Behaviour, lengths: Array) -> Probe:
        """Of running text, since int8 ranges are fitted to that."""
        report("prepare: other sizes", 0, None)
        generator = np.random.default_rng([int(length) for length in lengths])
        texts = [part.item for part in self._drawn]
        texts = [texts[i] for i in generator.integers(len(texts), size=64)] if texts else [SAMPLE]
        encode = self._tokens.tokenizer.encode
        last = (text if isinstance(text, str) else text[-1] for text in texts)
        words = [n for text in last for n in encode(text, add_special_tokens=False).ids]
        words = (
            words if self._drawn and words else generator.choice(self._vocabulary, 4096).tolist()
        )
        rows = [self._row_of(np.resize(np.roll(words, 37 * i), n)) for i, n in enumerate(lengths)]
        arrays = self._preprocessor.arguments(rows).arrays()
        inputs = [arrays[place] for place in behaviour.call.places]
        name = "batch {}, sequence {}".format(*inputs[0].shape)
        try:
            with torch.no_grad():
                result = behaviour.call.run(self._model, as_tensors(inputs))
        except Exception as error:
            raise BadInput(
                f"{self._case.name} fails at {name}: {blame(error, None)}. Give the lengths that "
                "it takes, as in --dynamic sequence=8..256."
            ) from error
        return Probe(name, inputs, output_arrays(result), RESIZED)

    def _row_of(self, words: Sequence[int] | Array) -> Row:
        """As long as `words`, with the special tokens that the tokenizer puts around a text."""
        template, remaining = self._template, [int(word) for word in words]
        spare = len(remaining) - template.sequence_ids.count(None)
        counts = {0: spare // 4, 1: spare - spare // 4} if self._tokens.takes_pairs else {0: spare}
        ids, types = [], []
        for own, type_, text in zip(
            template.ids, template.type_ids, template.sequence_ids, strict=True
        ):
            made = [own] if text is None else [remaining.pop(0) for _ in range(counts.pop(text, 0))]
            ids += made
            types += [type_] * len(made)
        return Row(ids, types)

    def _start_at(self, quantile: float) -> int:
        return round(quantile * max(0, len(self._drawn) - self._batch))

    def _parts_from(self, start: int) -> list[Part]:
        return [self._drawn[(start + row) % len(self._drawn)] for row in range(self._batch)]


def _drawn_parts(preprocessor: RowPreprocessor, survey: Survey) -> list[Part]:
    """A seeded draw from all the data's rows, shortest first."""
    rows = (row for sample in survey.dataset.samples() for row in preprocessor.rows_of(sample))
    parts = (row.value for row in draw(rows, _DRAWN_ROWS, random.Random(0), "tokenising"))
    return sorted(parts, key=lambda part: len(part.row.ids))
