"""Choosing the metric that fits a model's output and a dataset's labels."""

import itertools
import math
import re

import numpy as np

from modelrace.datasets.labels import class_numbers, whole_numbers
from modelrace.datasets.survey import Survey, no_labels
from modelrace.errors import BadInput
from modelrace.kinds.plans import ScoringPlan
from modelrace.kinds.resolve import Resolved
from modelrace.spec.snapshot import Behaviour, TensorSpec

_OF_CLASSES = ("top1", "f1", "macro-f1", "roc-auc")
_OF_NUMBERS = ("mae", "rmse", "miou")
_SHOWING_A_SIGMOID = 256


def plan_scoring(resolved: Resolved, survey: Survey, behaviour: Behaviour) -> ScoringPlan:
    case, preprocessing = resolved.case, resolved.preprocessor.settings
    index, model_names = behaviour.main_output, resolved.built.class_names()
    output, batch = behaviour.outputs[index], behaviour.batch_size
    is_batched = output.shape[:1] == (batch,)
    shape = output.shape[1:] if is_batched else output.shape
    has_scores = "int" not in output.dtype and output.dtype != "bool"
    classifies = (len(shape) == 1 and shape[0] > 1) if has_scores else math.prod(shape) == 1
    if not survey.labelled:
        if case.metric:
            raise no_labels(survey.dataset)
        decides = classifies and (is_batched or batch == 1)
        if has_scores and not (case.classes or model_names) and _holds_features(output.name, shape):
            return ScoringPlan(preprocessing, None, False, index, features=True)
        return ScoringPlan(preprocessing, "top1" if decides else None, False, index)
    has_one_score = has_scores and math.prod(shape) == 1
    metric = case.metric or _default_metric(survey, has_one_score)
    is_built_in = metric in (*_OF_CLASSES, *_OF_NUMBERS)
    if is_built_in and not is_batched and batch > 1:
        raise _unscorable(metric, output, "has no row for each sample")
    is_binary = has_one_score and metric in _OF_CLASSES and _has_two_classes(survey)
    if metric in _OF_CLASSES and not (classifies or is_binary):
        raise _unscorable(metric, output, "is not a score for each class")
    if metric == "roc-auc" and not has_scores:
        raise _unscorable(metric, output, "is a class, and not a score")
    _require_labels_for(metric, survey)
    classes, how = None, None
    has_names = bool(survey.not_a_number or case.classes or survey.dataset.class_names)
    # An own metric gets class numbers where the model has classes, and else the labels as they are.
    own_classes = not is_built_in and classifies and not survey.not_a_class
    if metric in _OF_CLASSES or (own_classes and has_names):
        count = 2 if is_binary else shape[0] if has_scores else None
        names = () if is_binary else model_names
        data_names = survey.dataset.class_names
        classes, how = class_numbers(survey.labels, data_names, case.classes, names, count)
        if metric == "f1" and (count or max(classes.values()) + 1) > 2:
            raise BadInput("f1 is for two classes. For more, give --metric macro-f1.")
        if metric == "roc-auc" and len(set(classes.values())) < 2:
            raise BadInput(f"{survey.dataset.name} has one class only, and roc-auc needs two.")
    is_binary_mask = survey.has_masks and has_scores and len(shape) == 3 and shape[0] == 1
    threshold = _threshold(resolved, survey, behaviour) if is_binary or is_binary_mask else None
    return ScoringPlan(preprocessing, metric, True, index, classes, how, threshold=threshold)


def _default_metric(survey: Survey, has_one_score: bool) -> str:
    if survey.has_masks:
        return "miou"
    is_quantity = has_one_score and not _has_two_classes(survey)
    return "mae" if is_quantity and survey.dataset.number_columns else "top1"


def _has_two_classes(survey: Survey) -> bool:
    """Mostly, so that a stray label is refused as that."""
    if survey.not_a_class:
        return False
    numbers = whole_numbers(survey.labels)
    if numbers and len(numbers) <= 2:
        return len(numbers) == 2 or set(numbers.values()) <= {0, 1}
    commonest = sum(count for _, count in survey.label_counts.most_common(2))
    return numbers is None and 2 * commonest > survey.count


def _require_labels_for(metric: str, survey: Survey) -> None:
    if metric in _OF_CLASSES and survey.not_a_class:
        raise BadInput(
            f"The label of {survey.not_a_class} is not a class. For a quantity, give --metric mae."
        )
    if metric in _OF_NUMBERS and survey.not_a_number:
        raise BadInput(f"The label of {survey.not_a_number} is not a number, as {metric} needs.")
    if metric == "miou" and not survey.has_masks:
        raise BadInput(
            f"miou needs a mask of class numbers for each sample of {survey.dataset.name}."
        )


def _threshold(resolved: Resolved, survey: Survey, behaviour: Behaviour) -> float:
    """Above it, a lone score means class 1: 0.5 for a probability, and 0 for a logit."""
    import torch

    from modelrace.models.adapter import as_tensors, output_arrays

    call, size = behaviour.call, behaviour.batch_size
    samples = itertools.islice(survey.dataset.samples(), _SHOWING_A_SIGMOID)
    seen = 0
    for _, arguments in resolved.preprocessor.batches(samples, size):
        inputs = as_tensors([arguments.arrays()[place] for place in call.places])
        with torch.no_grad():
            scores = output_arrays(call.run(resolved.built.model, inputs))[behaviour.main_output]
        if np.any((scores < 0) | (scores > 1)):
            return 0.0
        if (seen := seen + scores.size) > 64 * _SHOWING_A_SIGMOID:  # pixels of masks
            break
    return 0.5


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
        "Give --metric mae, rmse, miou or file.py:CALLABLE."
    )
