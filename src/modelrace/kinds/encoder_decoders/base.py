"""The base of the kinds whose models may be encoder-decoders."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelrace.kinds.encoder_decoders.graphs import with_parts
from modelrace.kinds.encoder_decoders.session import Seq2SeqSession, compare_texts
from modelrace.kinds.own_sizes.base import OwnSizes
from modelrace.kinds.plans import ShippingPlan
from modelrace.kinds.session import Session
from modelrace.parity.tensors import Rules
from modelrace.parity.tokens import score_margin
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Call
from modelrace.spec.graphs import Graph
from modelrace.spec.parity import Parity
from modelrace.spec.shipping import ShippedKind
from modelrace.spec.snapshot import TIMED, Snapshot

if TYPE_CHECKING:
    from modelrace.kinds.own_sizes.choosing import Chosen
    from modelrace.kinds.resolve import Observed, Resolved

_CHECKED_TOKENS = 8


class EncoderDecoder(OwnSizes):
    """A model whose settings have no search, such as a CTC model, is one graph and one call."""

    hub_only = True
    own_settings = ("new_tokens", "language")

    def graphs(self, snapshot: Snapshot) -> list[Graph]:
        (whole,) = super().graphs(snapshot)
        return [with_parts(whole, snapshot) if "search" in snapshot.details else whole]

    def session_for(self, snapshot: Snapshot) -> type[Session]:
        return Seq2SeqSession if "search" in snapshot.details else Session

    def eager_call(self, call: Call, preprocessing: Mapping[str, Any]) -> Call:
        from modelrace.kinds.encoder_decoders.observing import WholeGeneration

        if not (search := preprocessing.get("search")):
            return call
        return WholeGeneration(**vars(call), search=search, count=preprocessing["new_tokens"])

    def run_eager(self, resolved: "Resolved", chosen: "Chosen") -> "Observed":
        from modelrace.kinds.encoder_decoders.observing import observe_generation
        from modelrace.kinds.own_sizes.one_call import observe_one_call

        generates = "search" in resolved.preprocessor.settings
        return (observe_generation if generates else observe_one_call)(resolved, chosen)

    def compare(
        self,
        snapshot: Snapshot,
        expected: Arrays,
        outputs: Arrays,
        tolerance: float,
        where: str,
        rules: Rules,
    ) -> Parity:
        if "search" in snapshot.details:
            return compare_texts(snapshot, expected, outputs, tolerance, where)
        # Within this margin, each frame's letter is eager's unless two all but tie.
        margin, rules = (
            max(tolerance, score_margin(tolerance)),
            dataclasses.replace(rules, channels=()),
        )
        return super().compare(snapshot, expected, outputs, margin, where, rules)

    def predictor(self, plan: ShippingPlan) -> type[Any]:
        from modelrace.kinds.encoder_decoders.predict import Seq2SeqModel

        return Seq2SeqModel

    def ship(self, snapshot: Snapshot, folder: Path, fixed_cache: bool) -> ShippedKind:
        shipped = super().ship(snapshot, folder, fixed_cache)
        if "search" not in snapshot.details:
            return shipped
        tokens, scores = snapshot.expected(TIMED)
        tokens = tokens[:, : tokens.size - scores.size + _CHECKED_TOKENS]
        return dataclasses.replace(
            shipped, inputs=[*shipped.inputs, tokens], outputs=[scores[:, :_CHECKED_TOKENS]]
        )
