"""Verifying a detector by its boxes."""

import dataclasses
import math
import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np

from modelrace.datasets.calibration import Calibration
from modelrace.kinds.object_detection.boxes import Reading
from modelrace.kinds.object_detection.matching import disagreement, image_by_image, match_boxes
from modelrace.kinds.session import Session, Verification
from modelrace.spec.arrays import Arrays
from modelrace.spec.parity import Parity
from modelrace.spec.scores import Trial
from modelrace.spec.snapshot import TIMED

_UNRELATED = 0.5


def compare_boxes(
    expected: Arrays, outputs: Arrays, reading: Reading, tolerance: float, where: str
) -> Parity:
    if fault := _malformed(expected, outputs, reading):
        return dataclasses.replace(fault, problem=f"{fault.problem}{where}")
    parity = Parity()
    for want, got in image_by_image(expected, outputs, reading):
        fault_found, gaps, scale = match_boxes(want, got, reading, min(tolerance, _UNRELATED**2))
        problem = f"it {fault_found}{where}" if fault_found and math.isfinite(tolerance) else None
        largest = max(gaps, default=0.0)
        parity += Parity(largest, largest / scale, sum(gaps), len(gaps), problem)
    return parity


def _malformed(expected: Arrays, outputs: Arrays, reading: Reading) -> Parity | None:
    """Only the number of boxes may differ, and only where the model itself chooses them."""
    for index in sorted({reading[key] for key in ("boxes", "scores", "labels") if key in reading}):
        if index >= len(outputs):
            return Parity(problem=f"gave {len(outputs)} outputs where eager gave {len(expected)}")
        want, got = expected[index], outputs[index]
        is_free = reading["layout"] in ("list", "rows") and want.ndim == got.ndim
        if want.shape != got.shape and not (
            is_free
            and (want.ndim == 1 or index != reading["boxes"] or want.shape[-1] == got.shape[-1])
        ):
            return Parity(
                problem=f"output {index} has shape {got.shape} where eager's is {want.shape}"
            )
        if (count := int((~np.isfinite(got)).sum())) and np.isfinite(want).all():
            return Parity(problem=f"output {index} has NaN or infinity", new_nans=count)
    if reading["layout"] == "list":
        boxes, scores, labels = (
            outputs[reading[key]].size for key in ("boxes", "scores", "labels")
        )
        if not boxes == 4 * scores == 4 * labels:
            return Parity(problem=f"gave {boxes // 4} boxes, {scores} scores and {labels} labels")
    return None


class DetectorSession(Session):
    def check_timed(
        self, result: Any, tolerance: float, where: str, allowance: Sequence[float] = ()
    ) -> Parity:
        if not self._low_bit:
            return super().check_timed(result, tolerance, where)
        share = self._disagreement(self.snapshot.expected(TIMED), self.read(result))
        return Parity(problem=f"{_said(share)}{where}" if share > tolerance else None)

    def trial(self, calibration: Calibration | None, tolerance: float) -> Trial:
        """Real samples are scored afterwards, by the metric."""
        share = statistics.mean(map(self._disagreement_on, self.snapshot.behaviour.typical))
        return Trial(1 - share, share)

    def _verify_low_bit(self, tolerance: float) -> Verification:
        """With data the gate judges it. Without, most of its confident boxes must be eager's."""
        behaviour = self.snapshot.behaviour
        probes = (*behaviour.typical, *behaviour.resized)
        results = {probe: self._verify_probe(probe, math.inf) for probe in probes}
        if any(parity.problem for parity in results.values()):
            return self._verification(results)
        shares = {probe: self._disagreement_on(probe) for probe in behaviour.typical}
        median = sorted(shares, key=shares.__getitem__)[(len(shares) - 1) // 2]
        if shares[median] > tolerance and not self.snapshot.scored:
            problem = f"{_said(shares[median])} on the '{behaviour.probes[median]}' input"
            results[median] = dataclasses.replace(results[median], problem=problem)
        return dataclasses.replace(self._verification(results), timed_diff=shares[TIMED])

    def _disagreement_on(self, probe: int) -> float:
        outputs = self.answer(self.snapshot.inputs(probe))
        return self._disagreement(self.snapshot.expected(probe), outputs)

    def _disagreement(self, expected: Arrays, outputs: Arrays) -> float:
        return disagreement(expected, outputs, self.snapshot.details["reading"])


def _said(share: float) -> str:
    return f"{share:.0%} of the confident boxes are only its own or only eager's"
