"""Scoring every contestant on every sample, a few batches at a time."""

import math
from typing import Any

from modelrace.datasets.samples import Sample
from modelrace.errors import BadInput
from modelrace.evaluation.sample_parity import SampleParity, sample_outputs
from modelrace.evaluation.tally import Tally
from modelrace.kinds import registry as kinds
from modelrace.kinds.plans import ScoringPlan
from modelrace.spec.arrays import Arrays
from modelrace.spec.parity import Parity
from modelrace.spec.scores import Score
from modelrace.spec.snapshot import CODE_FILE, Behaviour, Snapshot
from modelrace.usercode.importing import UserCode

_STEP_BYTES = 8 << 20
_STEP_BATCHES = 16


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
        self._dataset = kinds.open_data(self._kind, case.data, self._code)
        plan = self._plan.preprocessing
        self._preprocessor = self._kind.preprocessor(plan, snapshot.folder, case, self._code)
        self._batches = self._preprocessor.batches(
            self._dataset.samples(), self._behaviour.batch_size
        )
        self._step, self._comparer = batches_in_a_step(self._behaviour), SampleParity(snapshot)
        self._inputs: list[Arrays] = []
        self._current: list[list[Sample]] = []
        self._eager: list[Arrays] | None = None
        self._eager_values: list[float | None] = []
        self._tallies: dict[str, Tally] = {}
        self._at_the_gate: set[str] = set()
        self._read = 0

    def next_batches(self) -> tuple[list[Arrays], int, str]:
        """Inputs, none at the end; how many samples have been read; and where these start."""
        inputs: list[Arrays] = []
        self._inputs, self._current, self._eager = inputs, [], None
        for samples, arguments in self._batches:
            arrays = arguments.arrays()
            inputs.append([arrays[place] for place in self._behaviour.call.places])
            self._current.append(samples)
            self._read += sum(row.counts and not row.continues for row in samples)
            if len(inputs) == self._step:
                break
        if not inputs and self._read != self._expected_samples:
            raise BadInput(
                f"{self._dataset.name} had {self._expected_samples:,} samples, and now has "
                f"{self._read:,}. It must give the same ones each time that it is read."
            )
        return inputs, self._read, self._current[0][0].where if inputs else ""

    def add(self, name: str, answers: list[Arrays], tolerance: float, strict: bool) -> None:
        """A contestant's answers to the last batches. Eager's must come first."""
        eager = self._eager = self._eager or answers
        if name not in self._tallies:
            scoring = (self._kind, self._plan, self._code, self._preprocessor)
            self._tallies[name] = Tally(*scoring, self._gated)
            if not strict and answers is not eager:
                self._at_the_gate.add(name)
        tally, values = self._tallies[name], []
        batch = self._behaviour.batch_size
        batches = zip(self._current, self._inputs, answers, eager, strict=True)
        for samples, inputs, outputs, expected in batches:
            for row, sample in enumerate(samples):
                got, want = (sample_outputs(each, row, batch) for each in (outputs, expected))
                parity = Parity()
                if answers is not eager:
                    parity = self._comparer.compare(
                        name, inputs, (expected, outputs), row, tolerance, strict, sample.where
                    )
                own_inputs = sample_outputs(inputs, row, batch)
                values.append(tally.add(sample, got, want, parity, own_inputs))
        if answers is eager:
            self._eager_values = values
        for pair in zip(values, self._eager_values, strict=True):
            tally.pair(*pair)

    def score(self, name: str) -> Score:
        eager = next(iter(self._tallies.values()))
        return self._tallies[name].score(eager if name in self._at_the_gate else None)

    def differences(self, name: str) -> list[dict[str, Any]]:
        return self._tallies[name].differences()

    def first_wrong(self, name: str) -> Arrays | None:
        return self._comparer.first_wrong.get(name)
