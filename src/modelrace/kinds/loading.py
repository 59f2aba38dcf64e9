"""Building a model for its task: from its source and checkpoint, or from its snapshot."""

import dataclasses
from collections.abc import Callable
from typing import Any

from torch import nn

from modelrace.errors import BadInput
from modelrace.kinds import registry as kinds
from modelrace.models.checkpoints.matching import load_into
from modelrace.models.checkpoints.reading import read_checkpoint
from modelrace.models.sources import factory
from modelrace.models.sources.built import Built
from modelrace.models.weights import load_weights
from modelrace.spec.cases import Case
from modelrace.spec.images import ImageSteps
from modelrace.spec.snapshot import CODE_FILE, Snapshot
from modelrace.usercode.importing import UserCode


def check_target(case: Case, code: UserCode) -> None:
    """Refuse a model that doesn't exist, without building or downloading it."""
    factory.check(case, code, kinds.for_hub_model)


def with_task(case: Case, code: UserCode) -> Case:
    """Check the target, and name its task if the model and the data together decide that."""
    configs: list[Any] = []

    def find_task(located: Case, config: Any) -> Any:
        configs.append(config)
        return kinds.for_hub_model(located, config)

    factory.check(case, code, find_task)
    if case.task:
        return case
    if not configs:
        return kinds.with_task_of_data(case, code)
    trained = case.weights and read_checkpoint(case.weights, case.trust.allow_pickle).settings
    if trained and trained["model"] == case.target.short_name and trained["task"]:
        return dataclasses.replace(case, task=trained["task"])
    for kind in sorted(kinds.all_kinds(), key=lambda kind: kind.generality):
        if kind.takes_over(case, configs[0], code):
            return dataclasses.replace(case, task=kind.task)
    return case


def restore(snapshot: Snapshot, complete: Callable[[Any], Any] = lambda model: model) -> nn.Module:
    """Build the model afresh from the snapshot's code, and give it the snapshot's weights."""
    code = UserCode(snapshot.case, snapshot.folder / CODE_FILE)
    case = dataclasses.replace(snapshot.case, revision=snapshot.revision or snapshot.case.revision)
    model: nn.Module = complete(
        factory.build(case, code, kinds.for_hub_model, snapshot.folder).model
    )
    load_weights(model, snapshot)
    return model


def load_model(case: Case, code: UserCode, seed: int = 0) -> tuple[Case, Built]:
    if case.weights is None:
        return case, _completed(case, factory.build(case, code, kinds.for_hub_model, seed=seed))
    check_target(case, code)  # a pickled model needs its file's folder to import from
    checkpoint = read_checkpoint(case.weights, case.trust.allow_pickle)
    settings = checkpoint.settings
    if settings:
        case = _as_trained(case, settings)
    built = factory.build(case, code, kinds.for_hub_model, seed=seed)
    # Only weights that were trained here for this task include the layers that its kind adds.
    is_whole = bool(settings) and settings["task"] == built.task
    built = _completed(case, built) if is_whole else built
    saved_as = load_into(built.model, checkpoint, case.weights_key)
    built = built if is_whole else _completed(case, built)
    built = dataclasses.replace(
        built,
        weights="trained" if settings else "checkpoint",
        cast_from=None if saved_as == "fp32" else saved_as,
        training_id=settings.get("training_id"),
        trained_on=settings.get("trained_on"),
        columns=settings.get("columns") or (),
        learnt=settings.get("learnt") or {},
    )
    if names := settings.get("classes"):
        built = dataclasses.replace(built, class_names=lambda: [[name] for name in names])
    if settings.get("image"):
        steps = ImageSteps.from_json(settings["image"])
        shape = (1, steps.channels, *steps.size)
        built = dataclasses.replace(built, image_steps=steps, input_shape=shape)
    return case, built


def _completed(case: Case, built: Built) -> Built:
    return kinds.tasks()[built.task].complete(case, built) if built.task else built


def _as_trained(case: Case, settings: dict[str, Any]) -> Case:
    """Fill in what modelrace's own weights say about the model and its text."""
    if settings["function"] and case.data and not case.preprocess:
        raise BadInput(
            f"These weights were trained on samples preprocessed by {settings['function']}. "
            "Give it again, with --set preprocess=file.py:CALLABLE."
        )
    if settings["tokens"] and not (
        case.inputs or case.input_shapes or "function" in case.preprocess
    ):
        tokenizer = {"tokenizer": settings["tokenizer"]} if settings["tokenizer"] else {}
        case = dataclasses.replace(
            case,
            preprocess={**tokenizer, **case.preprocess},
            sequence_length=case.sequence_length or settings["tokens"],
        )
    case = dataclasses.replace(case, text_prefix=case.text_prefix or settings.get("text_prefix"))
    if settings["model"] != case.target.short_name:
        return case
    return dataclasses.replace(
        case,
        args={**settings["args"], **case.args},
        random_weights=settings["random_weights"] and not case.target.file,
        task=case.task or settings["task"],
    )
