"""From a case to a loaded model, its kind, its preprocessing and its example inputs."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from modelrace.datasets.survey import Survey, take_survey
from modelrace.errors import BadInput
from modelrace.kinds import registry as kinds
from modelrace.kinds.base import Kind
from modelrace.kinds.loading import load_model, with_task
from modelrace.kinds.preprocessor import Preprocessor
from modelrace.models.examples import Examples
from modelrace.models.probes import Probe
from modelrace.models.sources.built import Built
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Call
from modelrace.spec.cases import Case
from modelrace.spec.proof import EdgeTrial
from modelrace.spec.snapshot import Behaviour, Scored, Windows
from modelrace.usercode.importing import UserCode

_MODALITIES: dict[str | None, str] = {"input_ids": "text", "pixel_values": "image"}
_FOR_SOME_KINDS = {
    "new_tokens": ("--new-tokens", "models that generate text"),
    "chat": ("--chat", "language models"),
    "language": ("--language", "speech and translation models"),
    "box_format": ("--box-format", "detectors"),
    "states": ("--state", "models that are given arrays, with --input-shape or --inputs"),
}


@dataclass(frozen=True)
class Resolved:
    case: Case
    """With whatever its checkpoint says about how the model is built."""
    kind: Kind
    built: Built
    code: UserCode
    imported: set[str]
    """The modules that building it brought in, as opposed to reading its data."""
    survey: Survey | None
    preprocessor: Preprocessor
    examples: Examples | None
    """None where the kind makes its own probes."""
    edge_trial: EdgeTrial | None = None
    """None where no export will be checked, so that edge cases aren't needed."""


@dataclass(frozen=True)
class Observed:
    """Eager, run on the inputs that contestants will be checked on."""

    probes: list[Probe]
    behaviour: Behaviour
    call: Call
    """Runs the timed unit on the torch module."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """For `Snapshot.details`."""
    output_tokens: int | None = None
    timed: Sequence[Arrays] = ()
    """Inputs of the data's own lengths, to time in turn in place of the one timed probe."""
    timed_lengths: Sequence[int] = ()
    """Of each of those, unless that is its first array's last axis."""
    note: str | None = None
    windows: Windows | None = None
    scored: Scored | None = None
    """A generator is scored on windows of text, and not by a ScoringPlan."""


def resolve(case: Case, folder: Path) -> Resolved:
    """A tokenizer or image processor is saved in `folder`."""
    code = UserCode(case)
    case = with_task(case, code)
    before = set(sys.modules)
    survey = (
        take_survey(kinds.open_data(kinds.for_data(case), case.data, code)) if case.data else None
    )
    for_data = set(sys.modules) - before
    case, built = load_model(case, code)
    imported = set(sys.modules) - for_data
    kind, preprocessor = choose_preprocessing(case, built, code, survey, folder)
    examples = kind.examples(case, built, code, survey, preprocessor)
    return Resolved(case, kind, built, code, imported, survey, preprocessor, examples)


def choose_preprocessing(
    case: Case, built: Built, code: UserCode, survey: Survey | None, folder: Path
) -> tuple[Kind, Preprocessor]:
    modality = _modality(case, built, survey)
    kind, changes = kinds.select_kind(built.task or case.task, modality, built), case.preprocess
    if case.sequence_length and (modality != "text" or "function" in changes):
        raise BadInput(f"--sequence-length is for tokenised text, which {case.name} isn't given.")
    if case.text_prefix and (not kind.takes_prefix or modality != "text" or "function" in changes):
        raise BadInput(
            f"--text-prefix is for embedders, text classifiers and text2text models, "
            f"unlike {case.name}."
        )
    for setting, (flag, use) in _FOR_SOME_KINDS.items():
        if getattr(case, setting) and setting not in kind.own_settings:
            raise BadInput(f"{flag} is for {use}, unlike {case.name}.")
    settings: dict[str, Any]
    if survey and "function" in changes:
        settings = {"function": changes["function"]}
    else:
        if survey:
            _require_applicable(changes, survey)
        settings = kind.plan_preprocessing(case, built, modality, survey, folder)
    if survey and survey.mask_values == {0, 255}:
        settings["white_masks"] = True
    return kind, kind.preprocessor(settings, folder, case, code)


def _modality(case: Case, built: Built, survey: Survey | None) -> str | None:
    if survey:
        return survey.modality
    if case.inputs or case.input_shapes:
        return None
    return "text" if "tokenizer" in case.preprocess else _MODALITIES.get(built.main_input)


def _require_applicable(changes: Mapping[str, Any], survey: Survey) -> None:
    for key in sorted(changes, key=lambda key: key == "tokenizer"):
        if survey.modality != ("text" if key == "tokenizer" else "image"):
            plural = "s" if survey.modality == "image" else ""
            raise BadInput(
                f"preprocess.{key} doesn't apply to {survey.dataset.name}, which holds "
                f"{survey.modality}{plural}."
            )
