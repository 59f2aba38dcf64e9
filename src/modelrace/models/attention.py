"""Attention spelt out in plain operators, for runtimes whose own differs from torch's."""

import math
from typing import Any

import torch

from modelrace.errors import Unsupported

_ATTENTION = torch.ops.aten.scaled_dot_product_attention.default


def has_attention(program: Any) -> bool:
    return any(node.target == _ATTENTION for node in program.graph.nodes)


def with_explicit_attention(program: Any) -> Any:
    if not has_attention(program):
        raise Unsupported("the model has no scaled_dot_product_attention")
    return program.run_decompositions({_ATTENTION: _attention})


def _attention(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> torch.Tensor:
    """A query that may see no key gets zeros, as in torch."""
    if enable_gqa:
        groups = query.shape[-3] // key.shape[-3]
        key, value = (each.repeat_interleave(groups, -3) for each in (key, value))
    scores = query @ key.transpose(-1, -2) * (query.shape[-1] ** -0.5 if scale is None else scale)
    if is_causal:
        attn_mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
    if attn_mask is None:
        return scores.softmax(-1) @ value
    if attn_mask.dtype != torch.bool:
        attn_mask, added = attn_mask > -math.inf, attn_mask
        scores = scores + added
    sees = attn_mask.to(scores.dtype).amax(-1, keepdim=True)
    hidden = torch.where(sees > 0, -math.inf, 0.0)
    return torch.where(attn_mask, scores, hidden).softmax(-1) @ value * sees
