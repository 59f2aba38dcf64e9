"""A contestant's loaded graphs, run and verified as their kind does it. No torch."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, cast

from modelrace.datasets.calibration import Calibration
from modelrace.errors import one_line
from modelrace.kinds.trial import run_trial
from modelrace.spec.arrays import Arrays
from modelrace.spec.graphs import MAIN, Loaded, LoadedGraph
from modelrace.spec.parity import Parity
from modelrace.spec.scores import Trial
from modelrace.spec.snapshot import EXAMPLE, TIMED, Snapshot

_WORSE_AT_OTHER_SIZES = 5


class Compare(Protocol):
    def __call__(
        self, expected: Arrays, outputs: Arrays, tolerance: float, where: str, exact_integers: bool
    ) -> Parity: ...


@dataclass(frozen=True)
class Verification:
    parity: Parity
    inputs: int
    timed_diff: float = 0.0
    tokens: list[int] | None = None


class Session:
    """The timed unit is one call of the main graph. For another, override `bind` and `read`."""

    # TorchScript profiles its first calls, and only then switches to the graph that it keeps.
    calls_before_verifying: ClassVar[int] = 2

    def __init__(
        self, snapshot: Snapshot, graphs: Mapping[str, LoadedGraph], compare: Compare, low_bit: bool
    ) -> None:
        self.snapshot, self.graphs = snapshot, graphs
        self._compare, self._low_bit = compare, low_bit

    def loaded(self, name: str = MAIN) -> Loaded:
        return cast(Loaded, self.graphs[name])

    def bind(self, inputs: Arrays) -> Callable[[], Any]:
        """The unit that is timed."""
        return self.loaded().bind(inputs)

    def read(self, result: Any) -> Arrays:
        return self.loaded().read(result)

    def lanes(self, inputs: Arrays) -> list[Callable[[], Any]]:
        """For a concurrent contestant, a timed unit for each request that is in flight at once."""
        return [bind(inputs) for bind in self.loaded().lanes]

    def first_token_ms(self, calls: int) -> list[float]:
        """When the first token came in each of the last timed calls, if they make tokens."""
        return []

    def answer(self, inputs: Arrays) -> Arrays:
        return self.read(self.bind(inputs)())

    def check_timed(self, result: Any, tolerance: float, where: str) -> Parity:
        return self._against_eager(TIMED, self.read(result), tolerance, where)

    def verify(self, tolerance: float) -> Verification:
        """Compare with eager on every probe but the export example."""
        behaviour = self.snapshot.behaviour
        if self._low_bit:
            parity = self._verify_low_bit(tolerance)
            count = len(behaviour.typical) + len(behaviour.resized)
            return Verification(parity, count, self._verify_probe(TIMED, math.inf).max_rel_diff)
        return self.verify_every_probe(tolerance)

    def verify_every_probe(self, tolerance: float) -> Verification:
        probes = [p for p in range(len(self.snapshot.behaviour.probes)) if p != EXAMPLE]
        return Verification(
            sum((self._verify_probe(p, tolerance) for p in probes), Parity()), len(probes)
        )

    def compare_probe(
        self, probe: int, tolerance: float, where: str, excused: int | None
    ) -> Parity:
        """`excused` is an output that isn't judged."""
        outputs = self.answer(self.snapshot.inputs(probe))
        if excused is not None:
            outputs[excused] = self.snapshot.expected(probe)[excused]
        return self._against_eager(probe, outputs, tolerance, where)

    def trial(self, calibration: Calibration | None, tolerance: float) -> Trial:
        """How a quantised artifact does on the samples that it was calibrated on."""
        assert calibration
        return run_trial(calibration, self.answer, tolerance)

    def _verify_low_bit(self, tolerance: float) -> Parity:
        """Only on inputs like its data, since its ranges are fitted to that.

        A sound model in 8 bits is far off on the odd input. So the tolerance applies to the median
        input, and not to the output that the accuracy gate will judge on every sample.
        """
        behaviour = self.snapshot.behaviour
        typical = {probe: self._verify_probe(probe, math.inf) for probe in behaviour.typical}
        parity = sum(typical.values(), Parity())
        if not parity.problem:
            median = sorted(typical, key=lambda p: typical[p].max_rel_diff)[(len(typical) - 1) // 2]
            gated = behaviour.main_output if self.snapshot.scored else None
            problem = self._verify_probe(median, tolerance, gated).problem
            parity = dataclasses.replace(parity, problem=problem)
        allowed = max(tolerance, _WORSE_AT_OTHER_SIZES * parity.max_rel_diff)
        return sum((self._verify_probe(probe, allowed) for probe in behaviour.resized), parity)

    def _verify_probe(self, probe: int, tolerance: float, excused: int | None = None) -> Parity:
        where = f" on the '{self.snapshot.behaviour.probes[probe]}' input"
        try:
            return self.compare_probe(probe, tolerance, where, excused)
        except Exception as error:
            return Parity(problem=f"raised{where}, which eager takes: {one_line(error)}")

    def _against_eager(self, probe: int, outputs: Arrays, tolerance: float, where: str) -> Parity:
        expected = self.snapshot.expected(probe)
        return self._compare(expected, outputs, tolerance, where, not self._low_bit)
