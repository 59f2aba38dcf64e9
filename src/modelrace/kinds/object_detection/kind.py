"""An image in, and boxes out, in that image's own pixels."""

import contextlib
import dataclasses
import functools
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from modelrace.errors import BadInput
from modelrace.kinds.base import MetricInfo
from modelrace.kinds.metrics import Metric
from modelrace.kinds.object_detection.boxes import detections
from modelrace.kinds.object_detection.matching import by_image
from modelrace.kinds.object_detection.session import DetectorSession, compare_boxes
from modelrace.kinds.own_sizes.base import OwnSizes
from modelrace.kinds.plans import ScoringPlan, ShippingPlan
from modelrace.parity.tensors import Rules
from modelrace.runner.timing import time_calls
from modelrace.spec.arrays import Arrays
from modelrace.spec.cases import Case, Data
from modelrace.spec.graphs import Graph
from modelrace.spec.parity import Parity
from modelrace.spec.snapshot import REAL, RESIZED, Snapshot

if TYPE_CHECKING:
    from modelrace.datasets.samples import Dataset
    from modelrace.datasets.survey import Survey
    from modelrace.kinds.own_sizes.choosing import Chosen
    from modelrace.kinds.own_sizes.preprocess import PartPreprocessor
    from modelrace.kinds.resolve import Observed, Resolved
    from modelrace.models.sources.built import Built
    from modelrace.usercode.importing import UserCode


class ObjectDetection(OwnSizes):
    task = "object-detection"
    hub_class = "AutoModelForObjectDetection"
    architectures = ("ForObjectDetection",)
    takes = "images"
    own_settings = ("box_format",)
    compares_tensors = False
    timed_items = 4
    calibration_samples = 100
    session = DetectorSession
    metrics: ClassVar[Mapping[str, MetricInfo]] = {"map": MetricInfo("mAP")}
    rates: ClassVar[Mapping[str, str]] = {"pre ms": "preprocess_ms", "post ms": "postprocess_ms"}

    def takes_over_own(self, case: Case, code: "UserCode") -> bool:
        """Data with boxes, in a command that can't have worked as another task."""
        from modelrace.datasets.boxes.readers import find_boxes
        from modelrace.datasets.readers import open_dataset

        if case.box_format or case.metric in self.metrics or not case.data:
            return bool(case.box_format or case.metric in self.metrics)
        with contextlib.suppress(BadInput):  # which its own reader will raise again
            if not find_boxes(case.data):
                return False
        try:
            labels = {str(sample.label) for sample in open_dataset(case.data, code).samples()}
        except BadInput:
            return True
        # The one folder of images has passed for a class.
        return len(labels) == 1 and labels != {"None"} and not (case.metric or case.classes)

    def is_requested(self, case: Case) -> bool:
        return case.task == self.task or bool(case.box_format and not case.task)

    def advice(self, resolved: "Resolved") -> str | None:
        from modelrace.kinds.object_detection.frames import resizes_itself

        if resizes_itself(resolved.built.model):
            return f"To compare its boxes as boxes, and score them by mAP, add --task {self.task}."
        return None

    def refused_flags(self, case: Case) -> dict[str, object]:
        sides = ("batch", "height", "width")
        return {
            **{f"--dynamic {each.name}": each.name not in sides for each in case.dynamic},
            **{f"A range of {a.name}": a.bounds and a.name != "batch" for a in case.dynamic},
            **{f"preprocess.{key}": key in ("function", "tokenizer") for key in case.preprocess},
        }

    def graphs(self, snapshot: Snapshot) -> list[Graph]:
        return [dataclasses.replace(g, for_export=_exportable) for g in super().graphs(snapshot)]

    def plan_preprocessing(
        self,
        case: Case,
        built: "Built",
        modality: str | None,
        survey: "Survey | None",
        folder: Path,
    ) -> dict[str, Any]:
        from modelrace.kinds.object_detection.preprocess import plan_detection

        return plan_detection(case, built, survey)

    def part_preprocessor(self, settings: Mapping[str, Any], folder: Path) -> "PartPreprocessor":
        from modelrace.kinds.object_detection.preprocess import DetectorPreprocessor

        return DetectorPreprocessor(settings)

    def run_eager(self, resolved: "Resolved", chosen: "Chosen") -> "Observed":
        from modelrace.kinds.own_sizes.one_call import observe_one_call

        observed, settings = observe_one_call(resolved, chosen), resolved.preprocessor.settings
        behaviour, reading = observed.behaviour, settings["reading"]
        if reading["layout"] in ("list", "rows"):  # more images give a closer bound
            seen = (detections(probe.outputs, reading).scores for probe in observed.probes)
            reading["floor"] = min(float(each.min(initial=reading["floor"])) for each in seen)
        unread = settings["unread"] and (f"{', '.join(settings['unread'])}, which hold no boxes",)
        # In a plain image many boxes tie, and each runtime's NMS or top-k keeps others of them.
        is_plain = (kind not in (REAL, RESIZED) for kind in behaviour.probe_kinds)
        doubtful = [i for i, plain in enumerate(is_plain) if plain and i not in behaviour.typical]
        behaviour = dataclasses.replace(
            behaviour,
            left_out=tuple(unread),
            unlike_real=tuple(doubtful) if reading["selects"] else (),
            no_proof=behaviour.no_proof or _no_proof(observed, reading),
        )
        return dataclasses.replace(observed, behaviour=behaviour, details={"reading": reading})

    def time_postprocessing(self, snapshot: Snapshot) -> float | None:
        behaviour, reading = snapshot.behaviour, snapshot.details["reading"]

        def read(outputs: Arrays) -> None:
            for each in by_image(outputs, behaviour.batch_size):
                detections(each, reading)

        calls = (functools.partial(read, snapshot.expected(probe)) for probe in behaviour.typical)
        return statistics.median(min(time_calls(call, 3)) for call in calls)

    def describe_lengths(self, shortest: int, longest: int) -> str:
        return f"{shortest / 1e6:.2g} to {longest / 1e6:.2g} megapixels"

    def compare(
        self,
        snapshot: Snapshot,
        expected: Arrays,
        outputs: Arrays,
        tolerance: float,
        where: str,
        rules: Rules,
    ) -> Parity:
        return compare_boxes(expected, outputs, snapshot.details["reading"], tolerance, where)

    def open_dataset(self, data: Data, code: "UserCode") -> "Dataset":
        from modelrace.datasets.boxes.readers import open_boxes

        return open_boxes(data)

    def metric(self, plan: ScoringPlan) -> Metric:
        from modelrace.kinds.object_detection.metrics import MeanAveragePrecision

        return MeanAveragePrecision(plan.preprocessing)

    def predictor(self, plan: ShippingPlan) -> type[Any]:
        from modelrace.kinds.object_detection.predict import Detector

        return Detector


def _exportable(model: Any) -> Any:
    from modelrace.kinds.object_detection.exportable import without_branches

    return without_branches(model)


def _no_proof(observed: "Observed", reading: Mapping[str, Any]) -> str | None:
    """An export that found nothing at all must not pass, nor a sound one fail over ties."""
    probes = (observed.probes[index] for index in observed.behaviour.typical)
    found = [detections(by_image(p.outputs, len(p.inputs[0]))[0], reading).scores for p in probes]
    is_final = reading["layout"] in ("list", "rows")
    if is_final and all(len(np.unique(each.round(6))) < len(each) / 2 for each in found):
        return (
            "most of eager's boxes tie in score, as with random weights, so which of them it keeps "
            "is arbitrary; give trained --weights, and --data"
        )
    if any(each.max(initial=0) > 1.01 * reading["floor"] * is_final for each in found):
        return None
    return (
        "eager finds no box that is clearly above its threshold, so matching it would prove "
        "nothing; give --data with images of what it detects"
    )


KIND = ObjectDetection
