"""Comparing every contestant with eager on the batches of --inputs that aren't probes."""

import itertools
from collections import Counter, defaultdict
from typing import Any

from modelrace.evaluation.sample_parity import SampleParity
from modelrace.evaluation.scorer import batches_in_a_step
from modelrace.models.examples import REAL_BATCHES
from modelrace.models.input_files import read_inputs
from modelrace.spec.arrays import Arrays
from modelrace.spec.parity import Parity
from modelrace.spec.scores import Score
from modelrace.spec.snapshot import CODE_FILE, Snapshot
from modelrace.usercode.importing import UserCode


class InputRows:
    """It has the methods of a Scorer, and no metric."""

    def __init__(self, snapshot: Snapshot) -> None:
        case, self._behaviour = snapshot.case, snapshot.behaviour
        assert case.inputs
        every = read_inputs(
            case.inputs, UserCode(case, snapshot.folder / CODE_FILE), case.batch_size
        )
        self._batches = itertools.islice(every, REAL_BATCHES, None)
        self._comparer, self._read = SampleParity(snapshot), 0
        self._inputs: list[Arrays] = []
        self._eager: list[Arrays] | None = None
        self._parity: dict[str, Parity] = defaultdict(Parity)
        self._differing: Counter[str] = Counter()
        self._tied: Counter[str] = Counter()

    def next_batches(self) -> tuple[list[Arrays], int, str]:
        taken = itertools.islice(self._batches, batches_in_a_step(self._behaviour))
        places = self._behaviour.call.places
        self._inputs = [[arrays[p] for p in places] for arrays in (each.arrays() for each in taken)]
        self._eager, self._read = None, self._read + len(self._inputs)
        return self._inputs, self._read, self._where(0)

    def add(self, name: str, answers: list[Arrays], tolerance: float, strict: bool) -> None:
        eager = self._eager = self._eager or answers
        for index, pair in enumerate(
            zip(eager, answers, strict=True) if answers is not eager else ()
        ):
            parity = self._comparer.compare(
                name, self._inputs[index], pair, None, tolerance, strict, self._where(index)
            )
            self._parity[name] += parity
            self._differing[name] += parity.problem is not None
            self._tied[name] += bool(parity.tied)

    def score(self, name: str) -> Score:
        count, differing = self._read, self._differing[name]
        agreement, parity = 1 - differing / max(1, count), self._parity[name]
        return Score(count, None, None, agreement, differing, parity, tied=self._tied[name])

    def differences(self, name: str) -> list[dict[str, Any]]:
        return []

    def first_wrong(self, name: str) -> Arrays | None:
        return self._comparer.first_wrong.get(name)

    def _where(self, index: int) -> str:
        return f"the 'real {REAL_BATCHES + self._read - len(self._inputs) + index + 1}' input"
