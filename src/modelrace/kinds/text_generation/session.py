"""Timing a whole generation, and proving that it is eager's."""

import dataclasses
import functools
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from modelrace.datasets.calibration import Calibration
from modelrace.kinds.session import Session, Verification
from modelrace.kinds.text_generation.generation import Generation
from modelrace.parity.tokens import (
    compare_low_bit_steps,
    compare_steps,
    compare_tokens,
    least_divergence,
    teacher_forced,
)
from modelrace.parity.windows import compare_window, has_reference, write_reference
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.graphs import MAIN, Decoder, LoadedDecoder
from modelrace.spec.parity import Parity
from modelrace.spec.scores import Trial
from modelrace.spec.snapshot import TIMED

_RUINED_NATS = 80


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
        compare = compare_low_bit_steps if self._low_bit else compare_steps
        return compare(self._decoder, prompt, expected, tolerance, where)

    def answer_data(self, inputs: Arrays) -> Arrays:
        """TokenFigures for windows. Eager answers first, and leaves its predictions in a folder."""
        ids, folder, checked = inputs[0], Path(str(inputs[1])), int(inputs[2])
        if has_reference(folder):
            return list(compare_window(self._decoder, ids, folder))
        one_pass = cast(LoadedDecoder, self.graphs[MAIN]).one_pass
        assert one_pass
        figures = write_reference(one_pass, ids, folder)
        if checked:  # eager's own cache has to be right too
            cached = compare_window(self._decoder, ids[:, :checked], folder)
            count = cached.loss.shape[1]
            figures.difference[:, :count], figures.scale[:, :count] = (
                cached.difference,
                cached.scale,
            )
        return list(figures)

    def trial(self, calibration: Calibration | None, tolerance: float) -> Trial:
        """Eager's answers list its likeliest tokens, best first, and then the text's next token."""
        assert calibration
        steps = []
        for index in range(calibration.batches):
            (ids,), (listed, wanted) = calibration.inputs(index), calibration.expected(index)
            prompt = [ids[:, :1].copy(), np.ones_like(ids[:, :1])]
            chosen, found = teacher_forced(self._decoder, prompt, listed[..., -1], listed)
            nats = least_divergence(wanted[..., :-1], found[..., :-1])
            steps.append([-found[..., -1], -wanted[..., -1], nats, chosen == listed[..., 0]])
        means = np.nan_to_num(np.mean(steps, (0, 2, 3)), nan=np.inf).clip(0, _RUINED_NATS)
        loss, eager_loss, divergence, agreement = map(float, means)
        own, eager = math.exp(loss), math.exp(eager_loss)
        return Trial(agreement, divergence, score=own, eager_score=eager, kl_divergence=divergence)
