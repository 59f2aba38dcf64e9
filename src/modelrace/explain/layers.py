"""Ranking a model's layers by the error that quantising each adds to the model's output."""

import math
import traceback
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from modelrace.errors import Unsupported
from modelrace.explain.bench import Bench
from modelrace.explain.calls import ModuleCall, tensors_in
from modelrace.models.adapter import as_tensors
from modelrace.parity.tensors import Rules, compare
from modelrace.spec.arrays import Arrays
from modelrace.spec.blame import Blame, Explanation

_METHOD = (
    "Every layer was quantised alone, whichever recipe raced, and put into the eager model. Its "
    "error is that of the model's output."
)


def rank_layers(wholes: Sequence[ModuleCall], bench: Bench) -> Explanation:
    """`wholes` are calls of the model on a few inputs like its data."""
    by_layer: dict[str, dict[int, ModuleCall]] = {}
    for sample, whole in enumerate(wholes):
        for call in [whole] if _is_layer(whole.module) else whole.inner_calls(_is_layer):
            by_layer.setdefault(call.name, {}).setdefault(sample, call)
    expected, blames = [whole.answer() for whole in wholes], []
    for name, calls in by_layer.items():
        first = next(iter(calls.values()))
        shapes = [array.shape for array in first.inputs]
        calls = {n: call for n, call in calls.items() if [a.shape for a in call.inputs] == shapes}
        try:
            answers = bench.quantized_answers(
                first, [(c.inputs, c.answer()) for c in calls.values()]
            )
        except Exception:  # such as a layer that this engine's quantiser leaves in float
            traceback.print_exc(limit=0)
            continue
        errors = [
            _error(expected[sample], _answer_with(wholes[sample], first.module, answer))
            for sample, answer in zip(calls, answers, strict=True)
        ]
        blames.append(
            Blame(name, type(first.module).__name__, first.source, float(np.median(errors)))
        )
    if not blames:
        raise Unsupported("none of the model's layers can be quantised on its own")
    return Explanation(_METHOD, sorted(blames, key=lambda blame: -blame.own_error))


def _is_layer(module: nn.Module) -> bool:
    """Whether it has a matrix or a kernel of its own, and no layer inside that it would call."""
    if isinstance(module, nn.MultiheadAttention):
        return True
    has_weights = any(weight.ndim > 1 for weight in module.parameters())
    inner = (m for name, m in module.named_children() if name != "parametrizations")
    return has_weights and not any(w.ndim > 1 for each in inner for w in each.parameters())


def _answer_with(whole: ModuleCall, layer: nn.Module, outputs: Arrays) -> Arrays:
    """The model's answer when the layer's first call gives these outputs."""

    def replace(_: nn.Module, __: object, result: object) -> None:
        for tensor, own in zip(tensors_in(result), as_tensors(outputs), strict=True):
            tensor.copy_(own)
        hook.remove()

    with torch.no_grad(), layer.register_forward_hook(replace) as hook:
        return whole.answer()


def _error(expected: Arrays, outputs: Arrays) -> float:
    parity = compare(expected, outputs, math.inf, rules=Rules(exact_integers=False))
    return math.inf if parity.problem else parity.max_rel_diff
