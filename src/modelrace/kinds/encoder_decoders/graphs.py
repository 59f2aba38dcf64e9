"""An encoder-decoder as engines get it: whole, or as an encoder and one step of its decoder."""

import dataclasses
import functools
from typing import Any

import numpy as np

from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Call, Slot, to_template
from modelrace.spec.graphs import DECODER, ENCODER, EncoderDecoderGraph, Graph
from modelrace.spec.snapshot import PROCESSOR_FOLDER, Axis, Snapshot, TensorSpec

_EXAMPLE_PAST = 3


def with_parts(whole: Graph, snapshot: Snapshot) -> EncoderDecoderGraph:
    encoder = dataclasses.replace(
        whole, name=ENCODER, build=functools.partial(_build, whole, "Encoder")
    )
    parts = encoder, _decoder(whole, snapshot)
    return EncoderDecoderGraph(
        **vars(whole), parts=parts, processor=snapshot.folder / PROCESSOR_FOLDER
    )


def _decoder(whole: Graph, snapshot: Snapshot) -> Graph:
    details = snapshot.details
    shapes, (shortest, longest) = details["cache_shapes"], details["encoded_lengths"]
    most = max(len(details["search"]["prompt"]) + details["new_tokens"], _EXAMPLE_PAST + 1)
    inputs = [TensorSpec("token", (1, 1), "int64")]
    for prefix in ("past", "cross"):
        for index, (batch, heads, length, width) in enumerate(shapes):
            name = f"{prefix}_{('keys', 'values')[index % 2]}_{index // 2}"
            length = _EXAMPLE_PAST if prefix == "past" else max(2, length)
            inputs.append(TensorSpec(name, (batch, heads, length, width), "fp32"))
    past, cross = (
        tuple((i + start, 2) for i in range(len(shapes))) for start in (1, 1 + len(shapes))
    )
    axes = [Axis("past", 0, most, past), Axis("source", shortest, longest, cross)]

    def probe(seed: int) -> Arrays:
        generator = np.random.default_rng(seed)
        cache = (generator.standard_normal(spec.shape, np.float32) for spec in inputs[1:])
        return [np.array([details["search"]["prompt"][:1]], np.int64), *cache]

    slots = range(len(inputs))
    return Graph(
        name=DECODER,
        build=functools.partial(_build, whole, "DecoderStep"),
        call=Call(
            tuple(to_template(Slot(slot)) for slot in slots),
            {},
            tuple(spec.name for spec in inputs),
            tuple((slot,) for slot in slots),
        ),
        inputs=tuple(inputs),
        probe=probe,
        axes=tuple(axis for axis in axes if axis.low < axis.high),
    )


def _build(whole: Graph, part: str) -> Any:
    from modelrace.models import encoder_decoder

    return getattr(encoder_decoder, part)(whole.build())
