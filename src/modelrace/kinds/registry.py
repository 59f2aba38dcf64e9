"""Finding kinds: each folder here that has a kind.py."""

import dataclasses
import functools
import importlib
from typing import TYPE_CHECKING, Any

from modelrace.discovery import subpackages_with
from modelrace.errors import BadInput, ModelraceError
from modelrace.kinds.base import Kind, MetricInfo
from modelrace.kinds.session import Session
from modelrace.spec.cases import Case, Data
from modelrace.spec.graphs import Graph
from modelrace.spec.snapshot import Snapshot

if TYPE_CHECKING:
    from modelrace.datasets.samples import Dataset
    from modelrace.usercode.importing import UserCode


@functools.cache
def get(name: str) -> Kind:
    if name not in _folders():
        raise ModelraceError(f"this modelrace has no task kind {name}")
    kind: Kind = importlib.import_module(_folders()[name]).KIND(name)
    return kind


def all_kinds() -> list[Kind]:
    return [get(name) for name in _folders()]


def tasks() -> dict[str, Kind]:
    return {kind.task: kind for kind in all_kinds()}


def metrics() -> dict[str, MetricInfo]:
    return {name: info for kind in all_kinds() for name, info in kind.metrics.items()}


def graphs_of(snapshot: Snapshot) -> dict[str, Graph]:
    return {graph.name: graph for graph in get(snapshot.kind).graphs(snapshot)}


def session_of(snapshot: Snapshot) -> type[Session]:
    return get(snapshot.kind).session_for(snapshot)


def check_request(case: Case) -> None:
    for kind in all_kinds():
        if kind.is_requested(case):
            kind.check_request(case)


def architecture_of(config: Any) -> str:
    return str((config.architectures or ["Model"])[0])


def for_hub_model(case: Case, config: Any) -> Kind:
    """The kind whose task an hf: target is loaded for."""
    architecture = architecture_of(config)
    requested = [kind for kind in all_kinds() if kind.is_requested(case)]
    fitting = [kind for kind in all_kinds() if not case.task and kind.fits(case, config)]
    requested = fitting or requested
    by_ending = {
        e: kind for kind in all_kinds() for e in kind.architectures if architecture.endswith(e)
    }
    if not (requested or by_ending):
        raise BadInput(
            f"{case.target.label} is a {architecture}. Choose what to race it as, with --task "
            f"{', '.join(tasks())}."
        )
    found = requested[0] if requested else by_ending[max(by_ending, key=len)]
    kind = tasks()[case.task or found.task_for(case)]
    kind.check_request(case)
    return kind


def with_task_of_data(case: Case, code: "UserCode") -> Case:
    """For a target that has no config to go by, and no --task."""
    for kind in all_kinds():
        if kind.takes_over_own(case, code):
            kind.check_request(case)
            return dataclasses.replace(case, task=kind.task)
    return case


def for_data(case: Case) -> Kind:
    """The kind that reads --data, which is done before the model is built."""
    return tasks()[case.task] if case.task else max(all_kinds(), key=lambda kind: kind.generality)


def open_data(kind: Kind, data: Data, code: "UserCode") -> "Dataset":
    """As far as --max-samples."""
    from modelrace.datasets.samples import first_samples

    return first_samples(kind.open_dataset(data, code), data.max_samples)


def select_kind(task: str | None, modality: str | None, built: Any) -> Kind:
    claimants = (kind for kind in all_kinds() if kind.claims(task, modality, built))
    return min(claimants, key=lambda kind: kind.generality)


@functools.cache
def _folders() -> dict[str, str]:
    return subpackages_with("modelrace.kinds", "kind")
