"""Training a tagger on the first token of each word."""

import bisect
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from modelrace.datasets.labels import read_classes
from modelrace.datasets.samples import Sample
from modelrace.datasets.survey import Survey
from modelrace.errors import BadInput
from modelrace.kinds.objective import Objective
from modelrace.kinds.token_classification.predict import entity_spans, split_tag, word_starts
from modelrace.kinds.token_classification.scoring import data_tags, first_tokens
from modelrace.spec.arrays import Array
from modelrace.spec.calls import Arguments
from modelrace.spec.cases import SORTED, Case

_IGNORED = -100


class WordTags(Objective):
    """The data's entities are written in the model's own scheme, or for a new head in IOB2."""

    def __init__(self, case: Case, survey: Survey) -> None:
        self._given = read_classes(case.classes) if case.classes and case.classes != SORTED else []
        self._found = sorted(data_tags(survey))

    def head(self, own_names: Sequence[str], count: int | None) -> tuple[int, list[str]]:
        tags = self._given or list(own_names)
        if all(tag.isdecimal() for tag in self._found):
            if max(map(int, self._found)) >= len(tags):
                raise BadInput("The data's tags are numbers. Name them with --classes.")
            return len(tags), tags
        types = {
            split_tag(tag)[1].upper(): split_tag(tag)[1]
            for tag in self._found
            if tag.upper() != "O"
        }
        if not self._given and not types.keys() <= {split_tag(tag)[1].upper() for tag in tags}:
            tags = ["O", *(f"{place}-{kind}" for kind in sorted(types.values()) for place in "BI")]
        return len(tags), tags

    def examples(self, preprocessor: Any, sample: Sample) -> Iterator[Sample]:
        parts = [each.value for each in preprocessor.rows_of(sample)]
        rows, tags = [part.row for part in parts], preprocessor.settings["tags"]
        spans = {row.first + i: span for row in rows for i, span in enumerate(row.spans)}
        words = {row.first + i: word for row in rows for i, word in enumerate(row.words)}
        own_tags = [
            tags[int(t)] if t.isdecimal() and int(t) < len(tags) else t for t in sample.label
        ]
        firsts = zip(first_tokens(sample.value, [*spans.values()]), own_tags, strict=True)
        tagged = {first: tag for first, tag in firsts if first is not None}
        # In raw text Coca-Cola is three words, so each of them must learn its tag.
        pieces = sorted(
            {*tagged, *word_starts(parts[0].item, [*spans.values()], [*words.values()])}
        )
        bounds, entities = [*tagged, len(spans)], entity_spans([*tagged.values()])
        found = [
            (kind, pieces.index(bounds[first]), bisect.bisect_left(pieces, bounds[last + 1]) - 1)
            for kind, first, last in entities
        ]
        numbers = dict(zip(pieces, _numbers(found, len(pieces), tags, sample.where), strict=True))
        for row in rows:
            own = (numbers.get(row.first + index, _IGNORED) for index in range(len(row.spans)))
            if max(labels := [_IGNORED] * row.start + [*own], default=_IGNORED) != _IGNORED:
                yield Sample(sample.where, row, labels)

    def batch(self, preprocessor: Any, examples: Sequence[Sample]) -> tuple[Arguments, Array]:
        arguments = preprocessor.arguments([example.value for example in examples])
        labels = np.full(arguments.kwargs["input_ids"].shape, _IGNORED)
        for own, example in zip(labels, examples, strict=True):
            start = preprocessor.tokens.padding_before(example.value, len(own))
            own[start : start + len(example.label)] = example.label
        return arguments, labels

    def loss(self, result: Any, labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        logits, labels = result.logits[labels != _IGNORED], labels[labels != _IGNORED]
        return torch.nn.functional.cross_entropy(logits, labels), logits.argmax(1) == labels


def _numbers(
    entities: list[tuple[str, int, int]], count: int, tags: Sequence[str], where: str
) -> list[int]:
    known = {(place, kind.upper()): n for n, (place, kind) in enumerate(map(split_tag, tags))}
    wanted = [("O", "")] * count
    for kind, first, last in entities:
        for index in range(first, last + 1):
            places = "S" * (first == last) + "B" * (index == first) + "E" * (index == last) + "I"
            place = next((each for each in places if (each, kind.upper()) in known), "B")
            wanted[index] = place, kind.upper()
    if lacking := next((tag for tag in wanted if tag not in known), None):
        raise BadInput(f"{where} has {lacking[1] or 'O'}, which the model's tags lack.")
    return [known[tag] for tag in wanted]
