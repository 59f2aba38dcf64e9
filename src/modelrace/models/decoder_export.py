"""One step of a Hugging Face decoder, as transformers' own exporters take it."""

import inspect
from typing import Any

import torch

from modelrace.models.kv_cache import cache_keywords
from modelrace.spec.graphs import DecoderGraph

# torch.export fixes a size of 0 or 1, and may tie two sizes that are equal.
_CACHED, _NEW = 5, 3


def step_inputs(model: Any, graph: DecoderGraph, cache: Any = None) -> dict[str, Any]:
    """A few new tokens after a few cached ones, with logits for the last position alone.

    `cache` is an empty one to use in place of the model's own sort.
    """
    batch, (name, extras) = graph.inputs[0].shape[0], cache_keywords(model)
    ids = torch.zeros(batch, _CACHED + _NEW, dtype=torch.int64)
    with torch.no_grad():
        cache = model(input_ids=ids[:, :_CACHED], **extras, **{name: cache})[name]
    inputs = {"input_ids": ids[:, _CACHED:].clone(), "attention_mask": torch.ones_like(ids)}
    if "position_ids" in inspect.signature(model.forward).parameters:
        inputs["position_ids"] = torch.arange(_CACHED, _CACHED + _NEW).repeat(batch, 1)
    return {**inputs, **extras, name: cache}
