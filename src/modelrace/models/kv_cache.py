"""A Hugging Face decoder as a step of generation, with a growing or a fixed KV cache."""

import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from modelrace.errors import Unsupported
from modelrace.models.greedy import Step
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.graphs import DecoderGraph


def growing_cache(model: Any, device: str = "cpu") -> Step:
    """With the model's own cache, as `generate` runs it."""
    name, extras = cache_keywords(model)
    takes_positions = "position_ids" in inspect.signature(model.forward).parameters
    cache = None

    def step(ids: Array, mask: Array, positions: Array) -> Array:
        nonlocal cache
        arrays = {"input_ids": ids, "attention_mask": mask}
        arrays |= {"position_ids": positions} if takes_positions else {}
        inputs = {key: torch.from_numpy(array).to(device) for key, array in arrays.items()}
        result = model(**inputs, **extras, **{name: None if ids.shape == mask.shape else cache})
        cache = result[name]
        return on_host(result["logits"][:, -1])

    return step


def one_pass(model: Any, device: str, ids: Array) -> Array:
    """The logits at every position of one text."""
    tensor = torch.from_numpy(ids[None].copy()).to(device)
    return on_host(model(input_ids=tensor, attention_mask=torch.ones_like(tensor))["logits"][0])


class FixedCache(nn.Module):
    """One step with the cache in buffers of a fixed size, which compilers and exporters need.

    Its inputs are those of `greedy.fixed_inputs`.
    """

    def __init__(self, model: Any, graph: DecoderGraph, device: str = "cpu") -> None:
        super().__init__()
        self.model, self.length, self.training = model, graph.total_tokens, False
        self._name, self._extras = cache_keywords(model)
        window = getattr(model.config, "sliding_window", None)
        if window and window < self.length:
            raise Unsupported(f"a fixed cache can't slide its window of {window} tokens")
        ids = torch.zeros(graph.inputs[0].shape[0], 1, dtype=torch.int64, device=device)
        with torch.no_grad():
            layers = model(input_ids=ids, **self._extras)[self._name].layers
        for index, layer in enumerate(layers):
            if getattr(layer, "keys", None) is None:
                raise Unsupported("its cache holds other state than keys and values")
            for kind, like in (("keys", layer.keys), ("values", layer.values)):
                slots = like.new_zeros(*like.shape[:2], self.length, like.shape[3])
                self.register_buffer(f"cached_{kind}_{index}", slots, persistent=False)

    def forward(
        self, ids: torch.Tensor, bias: torch.Tensor, positions: torch.Tensor, slots: torch.Tensor
    ) -> torch.Tensor:
        result = self.model(
            input_ids=ids,
            attention_mask=bias.to(self.get_buffer("cached_keys_0").dtype),
            position_ids=positions,
            **self._extras,
            **{self._name: _Slots(self, slots)},
        )
        logits: torch.Tensor = result.logits[:, -1]
        return logits


def on_arrays(step: Callable[..., torch.Tensor], device: str) -> Callable[[Arrays], Array]:
    return lambda arrays: on_host(step(*(torch.from_numpy(array).to(device) for array in arrays)))


class _Slots:
    """As much of a transformers cache as an attention layer uses."""

    def __init__(self, owner: FixedCache, slots: torch.Tensor) -> None:
        self._owner, self._slots = owner, slots

    def update(
        self, keys: torch.Tensor, values: torch.Tensor, layer: int, *_: object, **__: object
    ) -> tuple[torch.Tensor, torch.Tensor]:
        all_keys = getattr(self._owner, f"cached_keys_{layer}")
        all_values = getattr(self._owner, f"cached_values_{layer}")
        all_keys[:, :, self._slots], all_values[:, :, self._slots] = keys, values
        return all_keys, all_values


def cache_keywords(model: Any) -> tuple[str, dict[str, Any]]:
    """What this release of transformers calls the cache, and what else each step is given."""
    parameters = inspect.signature(model.forward).parameters
    last_only = {"logits_to_keep": 1} if "logits_to_keep" in parameters else {}
    name = "cache" if "cache" in parameters else "past_key_values"
    return name, {"use_cache": True, "return_dict": True, **last_only}


def on_host(logits: torch.Tensor) -> Array:
    """Copying from a device also waits for it."""
    return logits.float().numpy(force=True)
