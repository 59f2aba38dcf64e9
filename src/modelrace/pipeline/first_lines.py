"""Refusing what the first lines of a suite's files show to be wrong, before any slow work."""

import itertools
import zipfile
from pathlib import Path

from modelrace.datasets.labels import read_classes
from modelrace.datasets.samples import Dataset, Picture
from modelrace.datasets.survey import no_labels, without_label
from modelrace.datasets.tables import FIRST_ROWS
from modelrace.errors import BadInput
from modelrace.kinds import registry as kinds
from modelrace.kinds.base import Kind
from modelrace.models.checkpoints.shards import files_of, is_safetensors
from modelrace.spec.cases import SORTED, Case, Data
from modelrace.spec.targets import callable_in
from modelrace.suite.spec import Suite
from modelrace.usercode.importing import UserCode


def check_first_lines(suite: Suite) -> None:
    for case in (model.cases()[0] for model in suite.settled_models()):
        recipe = case.recipe
        for data in (
            case.data,
            case.calibration,
            *((recipe.data, recipe.eval_data) if recipe else ()),
        ):
            if data and _is_here(data.source):
                is_scored = case.metric and data is case.data
                _check_data(case, data, bool(is_scored or (recipe and data is recipe.data)))
        if isinstance(case.classes, str) and case.classes != SORTED and _is_here(case.classes):
            read_classes(case.classes)
        if case.weights and case.weights.is_absolute():
            for file in files_of(case.weights):
                is_safetensors(file)
        if case.inputs and _is_here(case.inputs):
            _check_inputs(Path(case.inputs))


def _is_here(source: str) -> bool:
    """Not so a function's samples, or files that have yet to be fetched."""
    return Path(source).is_absolute() and not callable_in(source)


def _check_data(case: Case, data: Data, needs_labels: bool) -> None:
    code = UserCode(case)
    if case.target.source != "hf" and not case.task:
        case = kinds.with_task_of_data(case, code)
    is_undecided = case.target.source == "hf" and not case.task
    try:
        _check_samples(case, kinds.open_data(kinds.for_data(case), data, code), needs_labels)
    except BadInput as refusal:
        # Which kind reads it then depends on the model, which only a child can look at.
        if not (is_undecided and any(_may_read(k, data, code, refusal) for k in kinds.all_kinds())):
            raise


def _may_read(kind: Kind, data: Data, code: UserCode, refusal: BadInput) -> bool:
    try:
        return kind.reads(data, code)
    except BadInput as own:
        return str(own) != str(refusal)


def _check_samples(case: Case, dataset: Dataset, needs_labels: bool) -> None:
    first = list(itertools.islice(dataset.samples(), FIRST_ROWS))
    if not first:
        raise BadInput(f"{dataset.name} holds no samples.")
    for sample in first:
        if isinstance(sample.value, Picture):
            sample.value.require_small_enough(sample.where)
    unlabelled = [sample for sample in first if sample.label is None]
    if unlabelled and len(unlabelled) < len(first):
        raise without_label(unlabelled[0].where, dataset)
    if unlabelled and needs_labels:
        raise no_labels(dataset) if case.metric else no_labels(dataset, "to train on")


def _check_inputs(path: Path) -> None:
    if path.suffix.lower() not in (".npz", ".npy", ".safetensors"):
        raise BadInput(
            f"Can't read inputs from {path.name}: it is not .npz, .npy or .safetensors. A table "
            "goes with --data."
        )
    if path.suffix.lower() == ".npz" and not zipfile.is_zipfile(path):
        raise BadInput(f"Can't read inputs from {path.name}: it is cut short, or not an .npz.")
