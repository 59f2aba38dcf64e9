"""What is projected: a model that is built now, one of a stored run, or only a baseline."""

import dataclasses
import functools
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from modelrace.edge.evidence import device_of
from modelrace.edge.hardware import BYTES, Devices
from modelrace.errors import BadInput
from modelrace.jobs import models as jobs
from modelrace.jobs.devices import measure_peak_tops
from modelrace.pipeline.model_child import model_child
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.runner.children import Child
from modelrace.runner.host import cpu_model
from modelrace.runner.launchers import Runtime
from modelrace.spec.workload import Workload
from modelrace.store.tables import Row, races
from modelrace.suite.load import load_suite
from modelrace.suite.spec import Suite

_TIMEOUT_S = 600


@dataclass(frozen=True)
class Baseline:
    latency_ms: float
    precision: str
    size_bytes: int | None
    where: str
    peak_tops: Callable[[], float | None]
    """Asked for only if need be, since it may have to be measured."""


@dataclass(frozen=True)
class Subject:
    model: str | None
    input_shapes: str | None = None
    workload: Workload | None = None
    baseline: Baseline | None = None
    output_tokens: int | None = None


def built(suite: Suite) -> list[Subject]:
    subjects = []
    for case in suite.cases():
        if case.target.source in ("timm", "torchvision", "hf") and not case.weights:
            # Its work is the same, and nothing large has to be downloaded.
            case = dataclasses.replace(case, random_weights=True)
        progress.info("project: counting the work of %s", case)
        with model_child(suite, case) as (child, ready), lock.working():
            counted = child.call(jobs.count_workload, ready)
        if counted.workload is None:
            raise BadInput(
                f"The work of {case.name} can't be counted. Race it, and project that run."
            )
        shapes = json.dumps([spec.shape for spec in counted.inputs])
        subjects.append(
            Subject(case.name, shapes, counted.workload, output_tokens=counted.output_tokens)
        )
    return subjects


def workload_of(target: str, options: Mapping[str, Any]) -> Workload:
    workload = built(load_suite(target, options))[0].workload
    assert workload
    return workload


def raced(rows: Sequence[Row], devices: Devices, measures_host: bool = True) -> list[Subject]:
    """One for each model and input. Its baseline is its best row on a CPU, or on a known device."""
    subjects: dict[object, Subject] = {}
    for race in races(rows):
        usable = [
            row
            for row in race
            if row["status"] == "ok" and row["precision"] in BYTES and (row["requests"] or 1) == 1
            if row["device"].lower() == "cpu" or device_of(row, devices)
        ]
        row = min(usable or race[:1], key=lambda row: row["rank"] or len(race))
        workload = Workload.from_json(row["workload"]) if row["workload"] else None
        baseline = _baseline(row, devices, measures_host) if usable else None
        if workload or baseline:
            subject = Subject(
                row["model"], row["input_shapes"], workload, baseline, row["output_tokens"]
            )
            subjects[row["model"], row["input_shapes"], row["workload"]] = subject
    return list(subjects.values())


def _baseline(row: Row, devices: Devices, measures_host: bool) -> Baseline:
    # OpenVINO may store fp16 and compute in fp32.
    computed = row["compute_precision"] if row["precision"] == "fp16" else None
    precision, device = computed if computed in BYTES else row["precision"], device_of(row, devices)

    @functools.cache
    def peak_tops() -> float | None:
        if device and (listed := device.peak_tops(precision)):
            return listed
        if not measures_host or row["cpu_model"] != cpu_model() or row["device"].lower() != "cpu":
            return None
        progress.info("project: measuring this host's %s peak", precision)
        with Child(Runtime(("torch",)), Path(os.devnull), _TIMEOUT_S) as child, lock.timing():
            return child.call(measure_peak_tops, precision, row["threads"])

    where = f"{row['contestant']} on {row['host']}"
    figures = row["latency_p50_ms"], row["precision"], row["artifact_bytes"]
    return Baseline(*figures, where, peak_tops)
