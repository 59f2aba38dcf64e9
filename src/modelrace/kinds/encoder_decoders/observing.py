"""What eager makes of the sources that an encoder-decoder is checked and timed on.

A probe's outputs are some tokens, with the prompt, and the log-probability of each new one.
"""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from modelrace.errors import BadInput, one_line
from modelrace.kinds.encoder_decoders.predict import generated
from modelrace.kinds.own_sizes.choosing import Chosen
from modelrace.kinds.own_sizes.one_call import behaviour_of
from modelrace.kinds.resolve import Observed, Resolved
from modelrace.models.encoder_decoder import cross_cache_shapes, own_cache
from modelrace.models.probes import Probe
from modelrace.models.sequence_decoding import StepDecoder, without_end
from modelrace.parity.channels import scale_of
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.calls import Call
from modelrace.spec.graphs import Search
from modelrace.spec.snapshot import EXAMPLE, NOISE, REAL, RESIZED, TIMED, TensorSpec

_FORCED_TOKENS = 12
_TOKENS_WITHOUT_DATA = 32


@dataclasses.dataclass(frozen=True)
class WholeGeneration(Call):
    """Eager's answer, where other models have one forward pass."""

    search: Search
    count: int

    def bind(self, model: Callable[..., Any], tensors: Sequence[Any]) -> Callable[[], Any]:
        return functools.partial(self.run, model, tensors)

    def run(self, model: Callable[..., Any], tensors: Sequence[Any]) -> list[torch.Tensor]:
        decoder, source = StepDecoder(own_cache(model)), tensors[0].numpy()
        return [*map(torch.from_numpy, generated(decoder, source, self.search, self.count))]


def observe_generation(resolved: Resolved, chosen: Chosen) -> Observed:
    try:
        return _Observer(resolved).observe(chosen)
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(f"{resolved.case.name} fails to generate: {one_line(error)}") from error


class _Observer:
    def __init__(self, resolved: Resolved) -> None:
        settings: Mapping[str, Any] = resolved.preprocessor.settings
        self._resolved, self._model = resolved, resolved.built.model
        self._decoder, self._cap = StepDecoder(own_cache(self._model)), settings["new_tokens"]
        self._search: Search = settings["search"]
        self._given, self._generator = len(self._search["prompt"]), np.random.default_rng(0)
        self._words = np.setdiff1d(
            np.arange(settings["ordinary_tokens"]), without_end(self._search)["suppressed"]
        )
        self._made: dict[bytes, Arrays] = {}

    def observe(self, chosen: Chosen) -> Observed:
        probes = [
            Probe(name, [source], self._answer(source), kind)
            if kind in (REAL, NOISE)
            else Probe(name, [source], self._forced(source, _FORCED_TOKENS), kind)
            for name, kind, source in chosen.probes
        ]
        usual = probes[TIMED]
        (source,) = usual.inputs
        # Eager's own tokens are so likely that an error hardly moves their log-probabilities.
        probes += [
            Probe(
                f"{each.name}, other tokens", each.inputs, self._forced(each.inputs[0]), each.kind
            )
            for each in probes[TIMED : TIMED + 3]
        ]
        longest = self._forced(source, self._cap)
        probes.append(Probe(f"{self._cap} other tokens", [source], longest, RESIZED))
        again = self._decoder.score(source, usual.outputs[0][0].tolist(), self._given)
        behaviour = dataclasses.replace(
            behaviour_of(probes, chosen, self._resolved),
            outputs=(TensorSpec("log_probabilities", usual.outputs[1].shape, "fp32"),),
            output_scales=(scale_of(probes[EXAMPLE].outputs[1]),),
            unsteady=None if np.allclose(again, usual.outputs[1][0], atol=1e-3) else "random",
        )
        sources = sorted((each for *_, each in chosen.probes), key=lambda each: each.shape)
        shapes = [
            cross_cache_shapes(self._model, each) for each in (source, sources[0], sources[-1])
        ]
        details = {
            "search": self._search,
            "new_tokens": self._cap,
            "cache_shapes": shapes[0],
            "encoded_lengths": [each[0][2] for each in shapes[1:]],
        }
        timed = [[each, np.array(self._answer(each)[1].size)] for each in chosen.timed]
        count = usual.outputs[1].size
        call = WholeGeneration(
            **vars(behaviour.call), search=without_end(self._search), count=count
        )
        return Observed(
            probes, behaviour, call, details, None, timed, chosen.timed_lengths, self._note(timed)
        )

    def _answer(self, source: Array) -> Arrays:
        """What is made of a made-up source says nothing of how long a real answer is."""
        search, count = self._search, self._cap
        if not self._resolved.survey:
            search, count = without_end(search), min(count, _TOKENS_WITHOUT_DATA)
        if (key := source.tobytes()) not in self._made:
            report("prepare: generating", len(self._made), None)
            self._made[key] = generated(self._decoder, source, search, count)
        return self._made[key]

    def _forced(self, source: Array, count: int = _FORCED_TOKENS) -> Arrays:
        report("prepare: generating", len(self._made), None)
        tokens = [
            *self._search["prompt"],
            *self._generator.choice(self._words, min(count, self._cap)),
        ]
        scores = self._decoder.score(source, [*map(int, tokens)], self._given)
        return [np.array([tokens], np.int64), np.array([scores], np.float32)]

    def _note(self, timed: list[Arrays]) -> str:
        counts = sorted(int(count) for _, count in timed)
        span = f"{counts[0]} to {counts[-1]}" if counts[0] < counts[-1] else counts[0]
        note = f"Greedy. Each contestant is timed on as many tokens as eager makes: {span}"
        if not self._resolved.survey:
            note = f"Greedy. With no --data, it is timed on made-up inputs and {span} new tokens"
        elif counts[-1] == self._cap:
            note += f". Some reach the cap of {self._cap}; see --new-tokens"
        if others := self._resolved.preprocessor.settings["not_applied"]:
            note += f". Its generation config's {', '.join(others)} is not applied"
        return note + "."
