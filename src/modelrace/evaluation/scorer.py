"""Scoring every contestant on every sample, a few batches at a time."""

import math
import traceback
from collections.abc import Sequence
from typing import Any

from modelrace.datasets.labels import key_of_label
from modelrace.datasets.samples import Sample
from modelrace.errors import BadInput, one_line
from modelrace.evaluation.own_metric import OwnMetric
from modelrace.evaluation.sample_parity import SampleParity, sample_outputs
from modelrace.kinds import registry as kinds
from modelrace.kinds.base import Kind
from modelrace.kinds.metrics import Metric
from modelrace.kinds.plans import ScoringPlan
from modelrace.parity.features import cosine
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.parity import Parity
from modelrace.spec.scores import PairedSums, Score
from modelrace.spec.snapshot import CODE_FILE, Behaviour, Snapshot
from modelrace.spec.targets import callable_in
from modelrace.usercode.importing import UserCode

_STEP_BYTES = 8 << 20
_STEP_BATCHES = 16
_PARTS = 10


class Tally:
    """One contestant's score so far."""

    def __init__(
        self, kind: Kind, plan: ScoringPlan, code: UserCode, in_parts: bool = False
    ) -> None:
        """`in_parts` gives an interval for a metric that is no mean over samples."""
        self._plan = plan
        self._is_accuracy = any(n == plan.metric and m.is_accuracy for n, m in kind.metrics.items())
        self._metric = _metric_of(kind, plan, code)
        self._parts = [_metric_of(kind, plan, code) for _ in range(_PARTS if in_parts else 0)]
        self._samples, self._agreed, self._differing, self._tied = 0, 0.0, 0, 0
        self._parity = Parity()
        self._unscored: str | None = None
        self._pairs = PairedSums()

    def add(
        self,
        where: str,
        label: Any,
        outputs: Arrays,
        eager: Arrays,
        parity: Parity,
        inputs: Sequence[Array] = (),
    ) -> float | None:
        """Gives the sample's own score, if it has one."""
        self._samples += 1
        self._differing += parity.problem is not None
        self._parity += parity
        self._tied += bool(parity.tied)
        agreement = value = None
        if self._plan.features:
            output = self._plan.output
            agreement = cosine(outputs[output], eager[output], inputs) if outputs[output:] else 0.0
        if self._metric:
            if self._plan.classes is not None:
                label = self._plan.classes[key_of_label(label) or ""]
            try:
                if self._plan.labelled:
                    value = self._metric.add(outputs, label)
                    part = self._parts[self._samples % _PARTS] if self._parts else None
                    if part and value is None:
                        part.add(outputs, label)
                agreement = self._metric.agreement(outputs, eager)
            except Exception as error:
                if parity.problem:  # its wrong outputs are at fault, not the data
                    self._metric, self._unscored = None, f"at {where}, {one_line(error)}"
                    traceback.print_exc()
                elif isinstance(error, BadInput):
                    raise BadInput(f"Can't score {where}: {error}.") from error
                else:
                    raise
        self._agreed += parity.problem is None if agreement is None else agreement
        return value

    def pair(self, own: float | None, eager: float | None) -> None:
        if own is not None and eager is not None:
            self._pairs += PairedSums.of(own, eager)

    def score(self) -> Score:
        metric = self._metric if self._plan.labelled else None
        value = metric.value() if metric else None
        return Score(
            samples=self._samples,
            value=value,
            accuracy=value if self._is_accuracy else None,
            agreement=self._agreed / self._samples,
            differing=self._differing,
            parity=self._parity,
            tied=self._tied,
            direction=metric.direction if metric else 0,
            unscored=self._unscored,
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


def batches_in_a_step(behaviour: Behaviour) -> int:
    batch_bytes = 4 * sum(math.prod(spec.shape) for spec in (*behaviour.inputs, *behaviour.outputs))
    return max(1, min(_STEP_BATCHES, _STEP_BYTES // max(1, batch_bytes)))


class Scorer:
    """Reads and preprocesses each sample once, however many contestants answer it."""

    def __init__(self, snapshot: Snapshot, gated: bool = False) -> None:
        self._snapshot, self._kind, self._gated = snapshot, kinds.get(snapshot.kind), gated
        case, self._behaviour = snapshot.case, snapshot.behaviour
        assert case.data and snapshot.scored
        self._expected_samples = snapshot.scored.samples
        self._plan = ScoringPlan.read(snapshot.folder)
        self._code = UserCode(case, snapshot.folder / CODE_FILE)
        self._dataset = self._kind.open_dataset(case.data, self._code)
        plan = self._plan.preprocessing
        self._preprocessor = self._kind.preprocessor(plan, snapshot.folder, case, self._code)
        self._batches = self._preprocessor.batches(
            self._dataset.samples(), self._behaviour.batch_size
        )
        self._step, self._comparer = batches_in_a_step(self._behaviour), SampleParity(snapshot)
        self._inputs: list[Arrays] = []
        self._current: list[list[tuple[str, Any]]] = []
        self._eager: list[Arrays] | None = None
        self._eager_values: list[float | None] = []
        self._tallies: dict[str, Tally] = {}
        self._read = 0

    def next_batches(self) -> tuple[list[Arrays], int, str]:
        """Inputs, none at the end; how many samples have been read; and where these start."""
        inputs: list[Arrays] = []
        self._inputs, self._current, self._eager = inputs, [], None
        for samples, arguments in self._batches:
            arrays = arguments.arrays()
            inputs.append([arrays[place] for place in self._behaviour.call.places])
            self._current.append([self._labelled(sample) for sample in samples])
            self._read += len(samples)
            if len(inputs) == self._step:
                break
        if not inputs and self._read != self._expected_samples:
            raise BadInput(
                f"{self._dataset.name} had {self._expected_samples:,} samples, and now has "
                f"{self._read:,}. It must give the same ones each time that it is read."
            )
        return inputs, self._read, self._current[0][0][0] if inputs else ""

    def add(self, name: str, answers: list[Arrays], tolerance: float, strict: bool) -> None:
        """A contestant's answers to the last batches. Eager's must come first."""
        eager = self._eager = self._eager or answers
        if name not in self._tallies:
            self._tallies[name] = Tally(self._kind, self._plan, self._code, self._gated)
        tally, values = self._tallies[name], []
        batch = self._behaviour.batch_size
        batches = zip(self._current, self._inputs, answers, eager, strict=True)
        for samples, inputs, outputs, expected in batches:
            for row, (where, label) in enumerate(samples):
                got, want = (sample_outputs(each, row, batch) for each in (outputs, expected))
                parity = Parity()
                if answers is not eager:
                    parity = self._comparer.compare(
                        name, inputs, (expected, outputs), row, tolerance, strict, where
                    )
                own_inputs = sample_outputs(inputs, row, batch)
                values.append(tally.add(where, label, got, want, parity, own_inputs))
        if answers is eager:
            self._eager_values = values
        for pair in zip(values, self._eager_values, strict=True):
            tally.pair(*pair)

    def score(self, name: str) -> Score:
        return self._tallies[name].score()

    def first_wrong(self, name: str) -> Arrays | None:
        return self._comparer.first_wrong.get(name)

    def _labelled(self, sample: Sample) -> tuple[str, Any]:
        return sample.where, self._preprocessor.label_of(sample)
