"""A Hugging Face encoder-decoder as two graphs, or whole and with its own KV cache."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from modelrace.models.kv_cache import cache_keywords, on_host
from modelrace.models.sequence_decoding import Continue, Start
from modelrace.spec.arrays import Array


class Encoder(nn.Module):
    """From a source to each decoder layer's cross-attention keys and values.

    Only the decoder knows how those are projected, so it is run for one token. Exporters drop
    what the outputs don't depend on.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.training = _exportable(model), False

    def forward(self, source: torch.Tensor) -> dict[str, torch.Tensor]:
        return _cross_cache(self.model, source)


class DecoderStep(nn.Module):
    """From a token, the cache so far and the encoder's outputs, to logits and the longer cache."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.training = _exportable(model), False

    def forward(self, token: torch.Tensor, *cached: torch.Tensor) -> dict[str, torch.Tensor]:
        from transformers import DynamicCache, EncoderDecoderCache

        past, cross = DynamicCache(), DynamicCache()
        half = len(cached) // 2
        for cache, tensors in ((past, cached[:half]), (cross, cached[half:])):
            for index, (keys, values) in enumerate(zip(tensors[::2], tensors[1::2], strict=True)):
                cache.update(keys, values, index)
                # update() concatenates, which an export would do again in every step.
                cache.layers[index].keys, cache.layers[index].values = keys, values
        # With its keys and values cached, only the length of the encoder's output is read.
        encoded = cached[-1].new_zeros(1, cached[-1].shape[2], self.model.config.hidden_size)
        name, extras = cache_keywords(self.model)
        given = {name: EncoderDecoderCache(past, cross), **extras}
        result = self.model(encoder_outputs=(encoded,), decoder_input_ids=token, **given)
        return {"logits": result.logits[:, -1], **_named("present", past)}


def own_cache(model: Any, device: str = "cpu") -> Start:
    """As `generate` runs it."""
    name, extras = cache_keywords(model)

    @torch.no_grad()
    def start(source: Array) -> Continue:
        given = torch.from_numpy(source)
        given = given.to(device, model.dtype if given.is_floating_point() else None)
        encoded, cache = model.get_encoder()(given), None

        @torch.no_grad()
        def step(tokens: Sequence[int]) -> Array:
            nonlocal cache
            ids = torch.tensor([tokens], device=device)
            result = model(
                encoder_outputs=encoded, decoder_input_ids=ids, **extras, **{name: cache}
            )
            cache = result[name]
            return on_host(result["logits"][0, -1])

        return step

    return start


@torch.no_grad()
def cross_cache_shapes(model: Any, source: Array) -> list[list[int]]:
    """Of the outputs of its Encoder."""
    return [list(each.shape) for each in _cross_cache(model, torch.from_numpy(source)).values()]


def _cross_cache(model: Any, source: torch.Tensor) -> dict[str, torch.Tensor]:
    name, extras = cache_keywords(model)
    start = torch.zeros(1, 1, dtype=torch.int64, device=source.device)
    cache = model(source, decoder_input_ids=start, **extras)[name]
    return _named("cross", cache.cross_attention_cache)


def _exportable(model: Any) -> Any:
    """With T5's position bias, torch.export gets the strides of fused attention wrong."""
    if hasattr(model.config, "relative_attention_num_buckets"):
        model.set_attn_implementation("eager")
    return model


def _named(prefix: str, cache: Any) -> dict[str, torch.Tensor]:
    return {
        f"{prefix}_{kind}_{index}": getattr(layer, kind).contiguous()
        for index, layer in enumerate(cache.layers)
        for kind in ("keys", "values")
    }
