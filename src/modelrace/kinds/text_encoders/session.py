"""Verifying a text encoder in 8 bits, where the odd token is far off even in a sound model."""

import dataclasses
import math
import statistics

import numpy as np

from modelrace.kinds.session import WORSE_AT_OTHER_SIZES, Session, Verification
from modelrace.spec.arrays import Array
from modelrace.spec.snapshot import TIMED

_UNRELATED = 0.5


class TextSession(Session):
    distance_name = "a relative error"

    def distance(self, own: Array, eager: Array, mask: Array) -> float:
        """Of an output as a whole, leaving out padding."""
        if eager.shape[:2] == mask.shape:
            own, eager = own[mask == 1], eager[mask == 1]
        scale = max(np.sqrt(np.mean(eager**2)), 1.0)  # a lone logit may happen to be near 0
        return float(np.sqrt(np.mean((own - eager) ** 2)) / scale)

    def _verify_low_bit(self, tolerance: float) -> Verification:
        """With data the gate judges it, and only a size that the data lacks is judged here."""
        behaviour = self.snapshot.behaviour
        probes = (*behaviour.typical, *behaviour.resized)
        results = {probe: self._verify_probe(probe, math.inf) for probe in probes}
        warned: dict[int, str] = {}
        if not any(parity.problem for parity in results.values()):
            found = {probe: self._distance_on(probe) for probe in probes}
            usual = {found[probe]: probe for probe in behaviour.typical}
            allowed = max(tolerance, WORSE_AT_OTHER_SIZES * max(usual))
            limits = dict.fromkeys(behaviour.resized, max(_UNRELATED, tolerance))
            limits |= (
                {} if self.snapshot.scored else {usual[statistics.median_low(usual)]: tolerance}
            )
            for probe, limit in limits.items():
                said = f"it has {self.distance_name} of {found[probe]:.2g} (limit {{:.2g}}) on the "
                said += f"'{behaviour.probes[probe]}' input"
                if found[probe] > limit:
                    results[probe] = dataclasses.replace(results[probe], problem=said.format(limit))
                elif found[probe] > allowed:
                    warned[probe] = said.format(allowed)
        verification = self._verification(results)
        proof = verification.proof
        if not verification.parity.problem:
            proof = dataclasses.replace(proof, warnings=(*warned.values(),), failed=(*warned,))
        timed_diff = self._verify_probe(TIMED, math.inf).max_rel_diff
        return dataclasses.replace(verification, proof=proof, timed_diff=timed_diff)

    def _distance_on(self, probe: int) -> float:
        inputs = self.snapshot.inputs(probe)
        mask = inputs[self.snapshot.behaviour.call.names.index("attention_mask")]
        pairs = zip(self.answer(inputs), self.snapshot.expected(probe), strict=True)
        return max(self.distance(own, eager, mask) for own, eager in pairs)
