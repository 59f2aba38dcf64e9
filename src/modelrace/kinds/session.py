"""A contestant's loaded graphs, run and verified as their kind does it. No torch."""

import dataclasses
import functools
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, cast

from modelrace.datasets.calibration import Calibration
from modelrace.errors import one_line
from modelrace.kinds.trial import run_trial
from modelrace.parity.channels import Shares, usual_shares
from modelrace.parity.tensors import Leeway, Rules
from modelrace.spec.arrays import Arrays
from modelrace.spec.graphs import MAIN, Loaded, LoadedGraph
from modelrace.spec.parity import Parity
from modelrace.spec.proof import Proof
from modelrace.spec.scores import Trial
from modelrace.spec.snapshot import REAL, TIMED, VARIED, Snapshot

WORSE_AT_OTHER_SIZES = 5
# A Hugging Face encoder's head for a pretraining task. It is a tanh, which magnifies errors.
_POOLER = "['pooler_output']"


class Compare(Protocol):
    def __call__(
        self, expected: Arrays, outputs: Arrays, tolerance: float, where: str, rules: Rules
    ) -> Parity: ...


@dataclass(frozen=True)
class Verification:
    parity: Parity
    proof: Proof
    timed_diff: float = 0.0
    tokens: list[int] | None = None


def usual_channels(snapshot: Snapshot) -> list[Shares]:
    """For each output, its channels' usual scales: on real inputs, if there are some."""
    behaviour = snapshot.behaviour
    probes = [probe for probe in behaviour.ordinary if probe not in behaviour.resized]
    real = [probe for probe in probes if behaviour.kind_of(probe) in (REAL, VARIED)]
    answers = [snapshot.expected(probe) for probe in real or probes]
    return [
        usual_shares([outputs[index] for outputs in answers if index < len(outputs)])
        for index in range(max(map(len, answers)))
    ]


class Session:
    """The timed unit is one call of the main graph. For another, override `bind` and `read`."""

    # TorchScript profiles its first calls, and only then switches to the graph that it keeps.
    calls_before_verifying: ClassVar[int] = 2
    answers_are_outputs: ClassVar[bool] = True
    """Whether `answer` gives the model's own output tensors. If so, fp32 exports are judged by
    `check`, and `verify` is left to the others."""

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

    def bind_on_device(self, inputs: Arrays) -> Callable[[], object] | None:
        """The timed unit without its copies to and from a device, where that is one call."""
        if type(self).bind is not Session.bind or self.snapshot.timed_lengths:
            return None
        bind = self.loaded().bind_on_device
        return bind(inputs) if bind else None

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

    def answer_data(self, inputs: Arrays) -> Arrays:
        """For a batch from the scorer."""
        return self.answer(inputs)

    def check_timed(
        self, result: Any, tolerance: float, where: str, allowance: Sequence[float] = ()
    ) -> Parity:
        rules = Rules(not self._low_bit, leeway=[*map(Leeway.of, allowance)])
        expected = self.snapshot.expected(TIMED)
        return self._compare(expected, self.read(result), tolerance, where, rules)

    def check(
        self, probe: int, tolerance: float, by_channel: bool, leeway: Sequence[Leeway]
    ) -> Parity:
        rules = Rules(not self._low_bit, self._channels if by_channel else (), leeway)
        expected, inputs = self.snapshot.expected(probe), self.snapshot.inputs(probe)
        return self._guarded(
            probe,
            lambda where: self._compare(expected, self.answer(inputs), tolerance, where, rules),
        )

    def verify(self, tolerance: float) -> Verification:
        """Compare whole outputs with eager's, on the ordinary probes."""
        return (
            self._verify_low_bit(tolerance) if self._low_bit else self.verify_every_probe(tolerance)
        )

    def verify_every_probe(self, tolerance: float) -> Verification:
        probes = self.snapshot.behaviour.ordinary
        return self._verification({probe: self._verify_probe(probe, tolerance) for probe in probes})

    def compare_probe(
        self, probe: int, tolerance: float, where: str, excused: Sequence[int]
    ) -> Parity:
        """`excused` are the outputs that aren't judged."""
        outputs, expected = self.answer(self.snapshot.inputs(probe)), self.snapshot.expected(probe)
        for index in excused:
            outputs[index] = expected[index]
        return self._compare(expected, outputs, tolerance, where, Rules(not self._low_bit))

    def trial(self, calibration: Calibration | None, tolerance: float) -> Trial:
        """How a quantised artifact does on the samples that it was calibrated on."""
        assert calibration
        return run_trial(calibration, self.answer, tolerance)

    def _verify_low_bit(self, tolerance: float) -> Verification:
        """Only on inputs like its data, since its ranges are fitted to that.

        A sound model in 8 bits is far off on the odd input. So the tolerance applies to the median
        input, and not to the output that the accuracy gate will judge on every sample.
        """
        behaviour, remarks = self.snapshot.behaviour, []
        results = {probe: self._verify_probe(probe, math.inf) for probe in behaviour.typical}
        worst = max(parity.max_rel_diff for parity in results.values())
        if not any(parity.problem for parity in results.values()):
            median = sorted(results, key=lambda p: results[p].max_rel_diff)[(len(results) - 1) // 2]
            gated = [behaviour.main_output] if self.snapshot.scored else []
            pooler = [i for i, spec in enumerate(behaviour.outputs) if i and _POOLER in spec.name]
            problem = self._verify_probe(median, tolerance, gated).problem
            if problem and pooler:
                remarks.append(f"{problem}; the pooler's output isn't held to the tolerance")
                problem = self._verify_probe(median, tolerance, [*gated, *pooler]).problem
            results[median] = dataclasses.replace(results[median], problem=problem)
        allowed = max(tolerance, WORSE_AT_OTHER_SIZES * worst)
        results |= {probe: self._verify_probe(probe, allowed) for probe in behaviour.resized}
        timed_diff = self._verify_probe(TIMED, math.inf).max_rel_diff
        return dataclasses.replace(self._verification(results, remarks), timed_diff=timed_diff)

    def _verification(
        self, results: dict[int, Parity], remarks: Sequence[str] = ()
    ) -> Verification:
        parity = sum(results.values(), Parity())
        proof = Proof(
            inputs=dict(Counter(map(self.snapshot.behaviour.kind_of, results))),
            worst_diff=parity.max_rel_diff,
            remarks=() if parity.problem else tuple(remarks),
            failed=tuple(probe for probe, each in results.items() if each.problem),
        )
        return Verification(parity, proof)

    def _verify_probe(self, probe: int, tolerance: float, excused: Sequence[int] = ()) -> Parity:
        return self._guarded(probe, lambda at: self.compare_probe(probe, tolerance, at, excused))

    def _guarded(self, probe: int, compare: Callable[[str], Parity]) -> Parity:
        where = f" on the '{self.snapshot.behaviour.probes[probe]}' input"
        try:
            return compare(where)
        except Exception as error:
            return Parity(problem=f"raised{where}, which eager takes: {one_line(error)}")

    @functools.cached_property
    def _channels(self) -> list[Shares]:
        return usual_channels(self.snapshot)
