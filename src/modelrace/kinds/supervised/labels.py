"""Matching a dataset's labels to a model's output, and naming its classes."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modelrace.datasets.labels import ClassNames, class_numbers, read_classes
from modelrace.datasets.survey import Survey
from modelrace.errors import BadInput
from modelrace.kinds.plans import ScoringPlan
from modelrace.kinds.resolve import Resolved
from modelrace.kinds.supervised.metrics import METRICS
from modelrace.spec.cases import SORTED, Case
from modelrace.spec.snapshot import Behaviour, TensorSpec


def plan_scoring(
    case: Case,
    survey: Survey,
    preprocessing: Mapping[str, Any],
    behaviour: Behaviour,
    model_names: ClassNames,
) -> ScoringPlan:
    index = behaviour.main_output
    output, batch = behaviour.outputs[index], behaviour.batch_size
    is_batched = output.shape[:1] == (batch,)
    shape = output.shape[1:] if is_batched else output.shape
    has_scores = "int" not in output.dtype and output.dtype != "bool"
    classifies = (len(shape) == 1 and shape[0] > 1) if has_scores else math.prod(shape) == 1
    metric = case.metric or ("miou" if survey.has_masks else "top1")
    if not survey.labelled:
        if case.metric:
            raise BadInput(f"{survey.dataset.name} has no labels for --metric to score against.")
        decides = classifies and (is_batched or batch == 1)
        if has_scores and not (case.classes or model_names) and _holds_features(output.name, shape):
            return ScoringPlan(preprocessing, None, False, index, features=True)
        return ScoringPlan(preprocessing, "top1" if decides else None, False, index)
    if metric in METRICS and not is_batched and batch > 1:
        raise _unscorable(metric, output, "has no row for each sample")
    if metric == "top1" and not classifies:
        raise _unscorable(metric, output, "is not a score for each class")
    if metric == "top1" and survey.not_a_class:
        raise BadInput(
            f"The label of {survey.not_a_class} is not a class. For a quantity, give --metric mae."
        )
    if metric in ("mae", "miou") and survey.not_a_number:
        raise BadInput(f"The label of {survey.not_a_number} is not a number, as {metric} needs.")
    if metric == "miou" and not survey.has_masks:
        raise BadInput(
            f"miou needs a mask of class numbers for each sample of {survey.dataset.name}."
        )
    classes, how = None, None
    has_names = bool(survey.not_a_number or case.classes or survey.dataset.class_names)
    # An own metric gets class numbers where the model has classes, and else the labels as they are.
    own_classes = metric not in METRICS and classifies and not survey.not_a_class
    if metric == "top1" or (own_classes and has_names):
        count = shape[0] if has_scores else None
        data_names = survey.dataset.class_names
        classes, how = class_numbers(survey.labels, data_names, case.classes, model_names, count)
    return ScoringPlan(preprocessing, metric, True, index, classes, how)


def _holds_features(name: str, shape: tuple[int, ...]) -> bool:
    """By its name, or else by its width: few models have 16 classes, or a multiple of 32."""
    if re.search("logit|score|prob|class", name.lower()):
        return False
    if re.search("embed|feat|hidden|pool|latent", name.lower()):
        return math.prod(shape) > 1
    return len(shape) in (1, 2) and (shape[-1] == 16 or shape[-1] % 32 == 0)


def _unscorable(metric: str, output: TensorSpec, problem: str) -> BadInput:
    shape = "x".join(map(str, output.shape))
    return BadInput(
        f"The model's {output.name} ({shape}) {problem}, so {metric} can't score it. "
        "Give --metric mae, miou or file.py:CALLABLE."
    )


def class_names(resolved: Resolved, folder: Path, count: int) -> list[str]:
    """Those that the user gave, else the model's own, else the data's."""
    given = resolved.case.classes
    if given and given != SORTED:
        return read_classes(given)
    if not given and (own := resolved.built.class_names()):
        # ImageNet's go by a WordNet id first, and then by words.
        return [names[names[0][1:].isdigit() and len(names) > 1] for names in own]
    if not (resolved.survey and (classes := ScoringPlan.read(folder).classes)):
        return []
    listed = resolved.survey.dataset.class_names
    names = {
        number: listed[int(label)] if label.isdecimal() and int(label) < len(listed) else label
        for label, number in classes.items()
    }
    return [names.get(number, str(number)) for number in range(count)]
