"""Training a classifier: its classes, its head and its loss."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from modelrace.datasets.labels import (
    class_numbers,
    key_of_label,
    read_classes,
    require_distinct,
    whole_numbers,
)
from modelrace.datasets.samples import Sample
from modelrace.datasets.survey import MAX_CLASSES, Survey
from modelrace.errors import BadInput
from modelrace.kinds import registry as kinds
from modelrace.kinds.objective import Objective
from modelrace.models.adapter import named_outputs
from modelrace.models.arguments import stacked
from modelrace.models.sources import factory
from modelrace.models.sources.built import Built
from modelrace.spec.arrays import Array
from modelrace.spec.calls import Arguments
from modelrace.spec.cases import SORTED, Case
from modelrace.spec.snapshot import main_output


@dataclass(frozen=True)
class _Classes:
    count: int
    names: list[str] | None


class ClassScores(Objective):
    def __init__(self, numbers: Mapping[str, int]) -> None:
        self.numbers = numbers

    def examples(self, preprocessor: Any, sample: Sample) -> Iterator[Sample]:
        yield sample

    def batch(self, preprocessor: Any, examples: Sequence[Sample]) -> tuple[Arguments, Array]:
        inputs = stacked([preprocessor.input_of(sample) for sample in examples])
        labels = [self.numbers[key_of_label(sample.label) or ""] for sample in examples]
        return Arguments.of(inputs), np.asarray(labels, np.int64)

    def loss(self, result: Any, labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        logits = _logits_of(result)
        return torch.nn.functional.cross_entropy(logits, labels), logits.argmax(1) == labels


def as_classifier(case: Case, surveys: Sequence[Survey]) -> Case:
    """With a head for the training data's classes."""
    if wrong := next(filter(None, (survey.not_a_class for survey in surveys)), None):
        raise BadInput(f"The label of {wrong} is not a class, as training needs.")
    count, head = _classes_of(case, surveys[0]).count, factory.head_argument(case)
    if head and not case.weights:
        case = dataclasses.replace(case, args={head: count, **case.args})
    if case.target.source == "hf" and not case.task and not case.weights:
        task = kinds.select_kind(None, surveys[0].modality, None).training_task
        case = dataclasses.replace(case, task=task)
    return case


def match_classes(
    case: Case, built: Built, surveys: Sequence[Survey], result: object
) -> tuple[list[str], list[ClassScores]]:
    """The classes' names, and an objective for each dataset. `result` is of two samples."""
    scores = _logits_of(result)
    if scores.ndim != 2 or scores.shape[1] < 2 or not scores.is_floating_point():
        raise BadInput(
            f"Only a classifier can be trained, and {case.name} doesn't give a score for each "
            f"class: for two samples, its output is {'x'.join(map(str, scores.shape))}."
        )
    train, count = surveys[0], scores.shape[1]
    names = _names_to_use(case, built, train, _classes_of(case, train), count)
    listed = [[name] for name in names]
    numbers = (class_numbers(s.labels, s.dataset.class_names, None, listed, count) for s in surveys)
    return names, [ClassScores(each) for each, _ in numbers]


def _logits_of(result: object) -> torch.Tensor:
    names, tensors = zip(*named_outputs(result), strict=True)
    logits: torch.Tensor = tensors[main_output(list(names))]
    return logits


def _classes_of(case: Case, train: Survey) -> _Classes:
    numbers = whole_numbers(train.labels)
    if case.classes and case.classes != SORTED:
        names = read_classes(case.classes)
    elif numbers is not None and train.dataset.class_names:
        names = list(train.dataset.class_names)
        names = sorted(names) if case.classes else names
    elif numbers is None or case.classes == SORTED:
        if not case.classes:
            require_distinct(train.labels)
        names = sorted(train.labels)
    else:
        highest = max(numbers, key=numbers.__getitem__)
        if numbers[highest] >= MAX_CLASSES:
            raise BadInput(
                f"{train.labels[highest]} has the label {highest}. Add --classes sorted."
            )
        return _Classes(max(2, numbers[highest] + 1), None)
    if len(names) < 2:
        raise BadInput(f"{train.dataset.name} has one class only, {names[0]}.")
    return _Classes(len(names), names)


def _names_to_use(case: Case, built: Built, train: Survey, own: _Classes, count: int) -> list[str]:
    """The model's names where the data uses them, so that a trained head keeps its meaning."""
    model_names = [aliases[0] for aliases in built.class_names()]
    if not case.classes and len(model_names) == count:
        if own.names is None:
            return model_names if case.weights else []
        if {name.casefold() for name in own.names} <= {name.casefold() for name in model_names}:
            return model_names
    if own.names is not None and own.count != count:
        raise BadInput(
            f"{train.dataset.name} has {own.count:,} classes, and {case.name} scores {count:,}. "
            "Set its number of classes with --arg, or list them all with --classes."
        )
    return own.names or []
