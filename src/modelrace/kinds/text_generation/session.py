"""Timing a whole generation, and proving that it is eager's."""

import dataclasses
import functools
import time
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from modelrace.datasets.calibration import Calibration
from modelrace.kinds.session import Session, Verification
from modelrace.kinds.text_generation.generation import Generation
from modelrace.parity.tokens import compare_steps, compare_tokens
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.graphs import MAIN, Decoder, LoadedDecoder
from modelrace.spec.parity import Parity
from modelrace.spec.scores import Trial
from modelrace.spec.snapshot import EXAMPLE, TIMED


class GenerationSession(Session):
    calls_before_verifying = 0
    answers_are_outputs = False

    @functools.cached_property
    def _decoder(self) -> Decoder:
        return cast(LoadedDecoder, self.graphs[MAIN]).decoder

    @functools.cached_property
    def _first_token_ms(self) -> list[float]:
        return []

    def bind(self, inputs: Arrays) -> Callable[[], Array]:
        decoder, firsts_ms = self._decoder, self._first_token_ms
        new_tokens = Generation(**self.snapshot.details).new_tokens

        def generate() -> Array:
            started = time.perf_counter()
            tokens = decoder.generate(inputs, new_tokens)
            first = next(tokens)
            firsts_ms.append((time.perf_counter() - started) * 1e3)
            return np.stack([first, *tokens], 1)

        return generate

    def read(self, result: Array) -> Arrays:
        return [result]

    def lanes(self, inputs: Arrays) -> list[Callable[[], Any]]:
        return []

    def first_token_ms(self, calls: int) -> list[float]:
        return self._first_token_ms[-calls:]

    def check_timed(
        self, result: Array, tolerance: float, where: str, allowance: Sequence[float] = ()
    ) -> Parity:
        return compare_tokens(self.snapshot.expected(TIMED), result, tolerance, where)

    def verify(self, tolerance: float) -> Verification:
        """Teacher-forced on every prompt, and then running free on the timed one."""
        verification = self.verify_every_probe(tolerance)
        if verification.parity.problem:
            return verification
        (tokens,) = self.answer(self.snapshot.inputs(TIMED))
        parity = verification.parity + self.check_timed(tokens, tolerance, " of the prompt")
        return dataclasses.replace(verification, parity=parity, tokens=tokens[0].tolist())

    def compare_probe(
        self, probe: int, tolerance: float, where: str, excused: Sequence[int]
    ) -> Parity:
        prompt, expected = self.snapshot.inputs(probe), self.snapshot.expected(probe)
        return compare_steps(self._decoder, prompt, expected, tolerance, where)

    def trial(self, calibration: Calibration | None, tolerance: float) -> Trial:
        """There is only the export's example, on which it must keep half the tolerance."""
        parity = self.compare_probe(EXAMPLE, tolerance / 2, "", ())
        return Trial(float(not parity.problem), parity.max_rel_diff)
