"""Matching a tagger's tokens to the data's words, and its tags to the data's. Entity F1."""

import bisect
import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from modelrace.datasets import naming
from modelrace.datasets.labels import read_classes
from modelrace.datasets.samples import Sample
from modelrace.datasets.survey import Survey
from modelrace.errors import BadInput
from modelrace.kinds.metrics import Resampled, metric_library
from modelrace.kinds.text_encoders.preprocess import RowPreprocessor
from modelrace.kinds.token_classification.predict import TaggerTokens, entity_spans, split_tag
from modelrace.models.sources.built import Built
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.cases import SORTED, Case


def model_tags(case: Case, built: Built, survey: Survey | None) -> list[str]:
    """Those that the user gave, else the model's own, else the data's."""
    model: Any = built.model
    count, own = model.config.num_labels, [names[0] for names in built.class_names()]
    if case.classes == SORTED:
        tags = sorted(data_tags(survey)) if survey else []
    else:
        tags = read_classes(case.classes) if case.classes else own
    if tags and len(tags) != count:
        raise BadInput(f"--classes gives {len(tags)} tags, and {case.name} scores {count}.")
    named = list(survey.dataset.class_names) if survey else []
    if tags := tags or (named if len(named) == count else []):
        return tags
    if survey and survey.labelled:
        raise BadInput(
            f"The {count} tags of {case.name} have no names. Give them in the model's order with "
            "--classes, or train it on this data."
        )
    return [f"LABEL_{number}" for number in range(count)]


def data_tags(survey: Survey) -> dict[str, str]:
    """Each tag, and where it first occurs."""
    found: dict[str, str] = {}
    for sample in survey.dataset.samples():
        for tag in sample.label or ():
            found.setdefault(tag, sample.where)
    return found


def match_tags(tags: Sequence[str], survey: Survey, name: str) -> str:
    """How they are matched, in words."""
    found = data_tags(survey)
    if all(tag.isdecimal() for tag in found):
        if int(highest := max(found, key=int)) >= len(tags):
            raise BadInput(f"{found[highest]} has the tag {highest}, and {name} has {len(tags)}.")
        return f"by number, as the model's own {naming.listed(tags, 4)}"
    ours, theirs = _types(tags), _types(found)
    if not theirs:
        raise BadInput(f"{survey.dataset.name} has no entity, so there is nothing to find.")
    if not ours & theirs:
        raise BadInput(
            f"{survey.dataset.name} has the entities {naming.listed(sorted(theirs))}, and {name} "
            f"finds {naming.listed(sorted(ours))}. Rename the model's tags with --classes."
        )
    lacking = {"the model has no": theirs - ours, "the data has no": ours - theirs}
    notes = (f"{who} {naming.listed(sorted(types))}" for who, types in lacking.items() if types)
    return ", but ".join(["by name", *filter(None, [" and ".join(notes)])])


def first_tokens(words: Sequence[str], spans: Sequence[tuple[int, int]]) -> list[int | None]:
    """For words that were joined by spaces. A tokenizer may drop a word, such as a soft hyphen."""
    ends, found = [end for _, end in spans], list[int | None]()
    for word, start in zip(
        words, itertools.accumulate((len(w) + 1 for w in words), initial=0), strict=False
    ):
        index = bisect.bisect_right(ends, start)
        # A lone mark for the space before it is the first token that the model was trained on.
        index -= 0 < index <= len(spans) and start > 0 and spans[index - 1][0] >= start - 1
        found.append(index if index < len(spans) and spans[index][0] < start + len(word) else None)
    return found


class TaggerPreprocessor(RowPreprocessor):
    tokens_class = TaggerTokens
    tokens: TaggerTokens

    def items_of(self, sample: Sample) -> list[tuple[Any, dict[str, Any]]]:
        return [(sample.value if isinstance(sample.value, str) else " ".join(sample.value), {})]

    def joined(self, rows: Sequence[Sample], outputs: Sequence[Arrays]) -> Arrays:
        """Each word's tag, by its number. It is -1 where the word has no token, or NaN."""
        spans, words, logits = self.tokens.whole([each.value.row for each in rows], outputs)
        best = np.where(np.isnan(logits).any(1), -1, logits.argmax(1))
        if isinstance(given := rows[0].value.whole, str):
            return [best[np.unique(words, return_index=True)[1]]]
        return [np.array([-1 if i is None else best[i] for i in first_tokens(given, spans)])]


class EntityF1(Resampled):
    """Micro-averaged, as conlleval has it."""

    def __init__(self, tags: Sequence[str]) -> None:
        super().__init__()
        self._tags = [*tags, "O"]

    def numbers_of(self, outputs: Arrays, label: Any) -> tuple[int, int]:
        seqeval = metric_library("seqeval.metrics.sequence_labeling", "entity-f1")
        wanted = [self._tags[int(tag)] if tag.isdecimal() else tag for tag in label]
        found, right = (
            set(seqeval.get_entities([*map(_spelt_for_seqeval, tags)]))
            for tags in (self._named(outputs), wanted)
        )
        return 2 * len(found & right), len(found) + len(right)

    def value_of(self, table: Array) -> float:
        twice_right, both = table.sum(0)
        return float(twice_right / max(1, both))

    def agreement(self, outputs: Arrays, reference: Arrays) -> float:
        """Whether it finds the very entities that eager does."""
        return float(entity_spans(self._named(outputs)) == entity_spans(self._named(reference)))

    def _named(self, outputs: Arrays) -> list[str]:
        return [self._tags[number] for number in outputs[0]]


def _types(tags: Iterable[str]) -> set[str]:
    return {split_tag(tag)[1].upper() for tag in tags} - {""}


def _spelt_for_seqeval(tag: str) -> str:
    place, kind = split_tag(tag)
    return f"{place}-{kind.upper()}" if kind else "O"
