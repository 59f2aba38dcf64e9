"""Building up one contestant's score from its outputs, a row at a time."""

import math
import traceback
from collections.abc import Sequence
from typing import Any

from modelrace.datasets.labels import key_of_label
from modelrace.datasets.samples import Sample
from modelrace.errors import BadInput, one_line
from modelrace.evaluation.bootstrap import paired_interval
from modelrace.evaluation.own_metric import OwnMetric
from modelrace.kinds.base import Kind
from modelrace.kinds.metrics import Metric
from modelrace.kinds.plans import ScoringPlan
from modelrace.kinds.preprocessor import Preprocessor
from modelrace.parity.features import cosine
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.parity import Parity
from modelrace.spec.scores import PairedSums, Score
from modelrace.spec.targets import callable_in
from modelrace.usercode.importing import UserCode

_PARTS = 10


class Tally:
    """One contestant's score so far."""

    def __init__(
        self,
        kind: Kind,
        plan: ScoringPlan,
        code: UserCode,
        preprocessor: Preprocessor,
        in_parts: bool = False,
    ) -> None:
        """`in_parts` gives an interval for a metric that is no mean and can't be resampled."""
        self._plan, self._preprocessor = plan, preprocessor
        self._is_accuracy = any(n == plan.metric and m.is_accuracy for n, m in kind.metrics.items())
        self._metric = _metric_of(kind, plan, code)
        in_parts &= not (self._metric and self._metric.resamples)
        self._rows: list[tuple[Sample, Arrays, Arrays, Parity]] = []
        self._parts = [_metric_of(kind, plan, code) for _ in range(_PARTS if in_parts else 0)]
        self._samples, self._agreed, self._differing, self._tied = 0, 0.0, 0, 0
        self._parity = Parity()
        self._unscored: str | None = None
        self._pairs = PairedSums()
        self._furthest: list[tuple[float, Sequence[Sample], Arrays, Arrays]] = []

    def add(
        self,
        row: Sample,
        outputs: Arrays,
        eager: Arrays,
        parity: Parity,
        inputs: Sequence[Array] = (),
    ) -> float | None:
        """Gives the sample's own score, if it has one and this is its last row."""
        self._parity += parity
        self._rows.append((row, outputs, eager, parity))
        if row.continues:
            return None
        (rows, own, eagers, parities), self._rows = zip(*self._rows, strict=True), []
        parity = sum(parities, Parity())
        agreement = value = None
        if self._plan.features:
            output = self._plan.output
            agreement = cosine(outputs[output], eager[output], inputs) if outputs[output:] else 0.0
        if self._metric:
            try:
                outputs, eager = (self._preprocessor.joined(rows, each) for each in (own, eagers))
                value = self._add_to(self._metric, outputs, row) if self._plan.labelled else None
                if (decided := self._metric.agreement(outputs, eager)) is not None:
                    agreement = decided
                if (difference := self._metric.difference(outputs, eager)) > 0:
                    self._furthest.append((difference, rows, outputs, eager))
                    self._furthest.sort(key=lambda each: -each[0])
                    del self._furthest[self._preprocessor.differences_shown :]
            except Exception as error:
                if parity.problem:  # its wrong outputs are at fault, not the data
                    self._metric, self._unscored = None, f"at {row.where}, {one_line(error)}"
                    traceback.print_exc()
                elif isinstance(error, BadInput):
                    raise BadInput(f"Can't score {row.where}: {error}.") from error
                else:
                    raise
        if row.counts:
            self._samples += 1
            self._differing += parity.problem is not None
            self._tied += bool(parity.tied)
            self._agreed += parity.problem is None if agreement is None else agreement
        return value

    def _add_to(self, metric: Metric, outputs: Arrays, sample: Sample) -> float | None:
        label: Any = self._preprocessor.label_of(sample)
        if self._plan.classes is not None:
            label = self._plan.classes[key_of_label(label) or ""]
        value = metric.add(outputs, label)
        part = self._parts[(self._samples + 1) % _PARTS] if self._parts else None
        if part and value is None:
            part.add(outputs, label)
        return value

    def differences(self) -> list[dict[str, Any]]:
        """The samples on which its answer is furthest from eager's."""
        return [
            {"where": rows[0].where, "difference": difference}
            | self._preprocessor.describe(rows, own, eager)
            for difference, rows, own, eager in self._furthest
        ]

    def pair(self, own: float | None, eager: float | None) -> None:
        if own is not None and eager is not None:
            self._pairs += PairedSums.of(own, eager)

    def score(self, eager: "Tally | None" = None) -> Score:
        """Given eager's tally, with an interval against it."""
        metric, change = self._metric if self._plan.labelled else None, None
        if metric and metric.resamples and eager and eager._metric:
            change = paired_interval(metric, eager._metric, self._samples)
        value = metric.value() if metric else None
        return Score(
            samples=self._samples,
            value=value,
            accuracy=value if self._is_accuracy else None,
            change=change,
            overlap=self._metric.neighbour_overlap() if self._metric else None,
            agreement=self._agreed / max(1, self._samples),
            differing=self._differing,
            parity=self._parity,
            tied=self._tied,
            direction=metric.direction if metric else 0,
            unscored=self._unscored,
            step=metric.step() if metric else None,
            is_error_rate=bool(metric and metric.is_error_rate),
            coarse=bool(metric and metric.coarse),
            pairs=self._pairs if self._pairs.count else None,
            parts=() if self._pairs.count or not metric else tuple(map(_value_of, self._parts)),
        )


def _metric_of(kind: Kind, plan: ScoringPlan, code: UserCode) -> Metric | None:
    if plan.metric and (own := callable_in(plan.metric)):
        return OwnMetric(code.load(*own), own[0])
    return kind.metric(plan) if plan.metric else None


def _value_of(part: Metric | None) -> float:
    """A part may be too small for its metric."""
    try:
        return part.value() if part else math.nan
    except BadInput:
        return math.nan
