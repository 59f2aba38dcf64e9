"""Comparing contestants with eager on real samples, as those are read."""

import functools
from collections import Counter

import numpy as np

from modelrace.evaluation.referee import Referee
from modelrace.kinds import registry as kinds
from modelrace.kinds.session import usual_channels
from modelrace.parity.channels import Shares
from modelrace.parity.tensors import Leeway, Rules
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.parity import Parity
from modelrace.spec.snapshot import Snapshot

# A second look costs several calls of eager. By then the contestant is a mismatch many times over.
_MOST_CONFIRMED = 32


def sample_outputs(outputs: Arrays, row: int, batch: int) -> Arrays:
    """One sample's part of each output. One with no batch axis stays whole."""
    return [o[row : row + 1] if batch > 1 and o.shape[:1] == (batch,) else o for o in outputs]


class SampleParity:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._kind = snapshot, kinds.get(snapshot.kind)
        self._wrong: Counter[str] = Counter()
        self._measured: tuple[Arrays, list[Leeway] | None] = [], None
        self.first_wrong: dict[str, Arrays] = {}
        """By contestant, the inputs of the first batch that it got wrong."""

    def compare(
        self,
        name: str,
        inputs: Arrays,
        answers: tuple[Arrays, Arrays],
        row: int | None,
        tolerance: float,
        strict: bool,
        where: str,
    ) -> Parity:
        """`answers` are eager's and the contestant's, to a batch. A `row` is one sample of it."""

        def part(array: Array) -> Array:
            batch = self._snapshot.behaviour.batch_size
            return array if row is None else sample_outputs([array], row, batch)[0]

        def judged(rules: Rules) -> Parity:
            want, got = ([*map(part, outputs)] for outputs in answers)
            return self._kind.compare(self._snapshot, want, got, tolerance, f" on {where}", rules)

        parity = judged(Rules(channels=self._channels if strict else ()))
        if parity.problem and strict and (known := self._rounding_like(answers[0])):
            parity = judged(Rules(True, self._channels, [each.map(part) for each in known]))
        if parity.problem and strict and self._wrong[name] < _MOST_CONFIRMED:
            if self._measured[0] is not inputs:
                self._measured = inputs, self._referee.leeway(inputs, answers[0])
            leeway = [each.map(part) for each in self._measured[1] or ()]
            parity = judged(Rules(True, self._channels if leeway else (), leeway))
        if parity.problem:
            self._wrong[name] += 1
            self.first_wrong.setdefault(name, inputs)
        return parity

    def _rounding_like(self, expected: Arrays) -> list[Leeway]:
        """What rounding cost on an earlier batch, which is most often enough."""
        earlier, no = self._measured[1] or [], np.asarray(False)
        if [each.rounding.shape for each in earlier] != [output.shape for output in expected]:
            return []
        return [Leeway(each.rounding, no, no) for each in earlier]

    @functools.cached_property
    def _channels(self) -> list[Shares]:
        return usual_channels(self._snapshot)

    @functools.cached_property
    def _referee(self) -> Referee:
        return Referee(self._snapshot)
