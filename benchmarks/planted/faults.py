"""Ways in which an exporter or a runtime gets one layer wrong."""

import copy
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

import models as m

_WEIGHTED = (nn.Linear, nn.Conv1d, nn.Conv2d)
Wrong = Callable[..., Any]
"""Takes the layer, and then the layer's own arguments."""


def _with(**attributes: Any) -> Wrong:
    def wrong(layer: nn.Module, *inputs: Tensor) -> Any:
        vars(changed := copy.copy(layer)).update(attributes)
        return type(layer).forward(changed, *inputs)

    return wrong


def _right(layer: nn.Module, *inputs: Tensor) -> Any:
    return type(layer).forward(layer, *inputs)


def _by_channel(change: Callable[[Tensor], Tensor]) -> Wrong:
    def wrong(layer: nn.Module, x: Tensor) -> Tensor:
        axis = -1 if isinstance(layer, nn.Linear) else 1
        return change(_right(layer, x).transpose(axis, -1)).transpose(axis, -1).contiguous()

    return wrong


def _scaled(y: Tensor) -> Tensor:
    return torch.cat([y[..., :-1], y[..., -1:] * 1.05], -1)


def _unstable_softmax(layer: m.Attention, x: Tensor, mask: Tensor) -> Tensor:
    scores, value = layer.scores(x)
    weights = scores.exp() * mask[:, None]
    return x + weights / weights.sum(-1, keepdim=True) @ value


def _weak_mask(layer: m.Attention, x: Tensor, mask: Tensor) -> Tensor:
    scores, value = layer.scores(x)
    return x + (scores - 20 * (mask[:, None] == 0)).softmax(-1) @ value


def _truncated(layer: m.Bucket, numbers: Tensor) -> Tensor:
    size = layer.step * layer.count
    return ((numbers - numbers.fmod(layer.step)) % size).float() / size


def _unmasked(layer: nn.Module, x: Tensor, mask: Tensor) -> Any:
    return _right(layer, x, mask * 0 + 1)


def _standardised(x: Tensor, epsilon: float, unbiased: bool) -> Tensor:
    return (x - x.mean(-1, keepdim=True)) / (x.var(-1, unbiased, True) + epsilon).sqrt()


KINDS: dict[str, dict[Any, Wrong]] = {
    "dropped epsilon": {
        m.LogEnergy: lambda _, x: x.pow(2).mean(-1).log(),
        m.Standardise: lambda _, x: _standardised(x, 0, True),
        m.Unit: lambda _, x: x / x.norm(dim=-1, keepdim=True),
        m.MaskedMean: lambda _, x, mask: (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True),
        (nn.LayerNorm, nn.GroupNorm): _with(eps=1e-30),
    },
    "ignored mask": {(m.Attention, m.MaskedMean): _unmasked},
    "weak mask": {m.Attention: _weak_mask},
    "narrowed integer": {
        m.Bucket: lambda layer, n: _right(layer, n.int().long()),
        nn.Embedding: lambda layer, ids: _right(layer, ids % 256),
    },
    "integer through float32": {m.Bucket: lambda layer, n: _right(layer, n.float().long())},
    "truncated division": {m.Bucket: _truncated},
    "last index lost": {nn.Embedding: lambda layer, i: _right(layer, i.clamp(max=m.WORDS - 2))},
    "one scaled channel": {(*_WEIGHTED, m.BoxesAndScores): _by_channel(_scaled)},
    "swapped channels": {
        _WEIGHTED: _by_channel(lambda y: torch.cat([y[..., :-2], y[..., -2:].flip(-1)], -1))
    },
    "swapped outputs": {m.TwoHeads: lambda layer, x: _right(layer, x)[::-1]},
    "frozen branch": {m.Limiter: lambda _, x: x + 0},
    "clipped activation": {nn.ReLU: lambda _, x: functional.relu6(x)},
    "overflow": {nn.Softplus: lambda _, x: (1 + x.exp()).log(), m.Attention: _unstable_softmax},
    "activations in fp16": {_WEIGHTED: lambda layer, x: _right(layer, x.half().float())},
    "approximate activation": {
        nn.GELU: lambda _, x: x * (1.702 * x).sigmoid(),
        nn.SiLU: lambda _, x: functional.hardswish(x),
    },
    "wrong padding": {
        (nn.Conv1d, nn.Conv2d): _with(padding_mode="replicate"),
        nn.AvgPool2d: _with(count_include_pad=False),
    },
    "shifted resize": {nn.Upsample: _with(align_corners=True)},
    "biased variance": {m.Standardise: lambda _, x: _standardised(x, 1e-5, False)},
    "halves rounded up": {m.Round: lambda _, x: (x + 0.5).floor()},
    "inclusive comparison": {m.Present: lambda _, x: torch.cat([x, (x >= 0).float()], -1)},
}


@dataclass(frozen=True)
class Fault:
    kind: str
    layer: str


def plant(model: nn.Module, fault: Fault, when: Callable[[], bool] = lambda: True) -> nn.Module:
    layer = model.get_submodule(fault.layer)
    wrong = next(each for types, each in KINDS[fault.kind].items() if isinstance(layer, types))
    layer.forward = lambda *inputs: (wrong if when() else _right)(layer, *inputs)
    return model


def exported_wrongly(family: str, seed: int, kind: str, layer: str) -> nn.Module:
    """A model that is right in eager, and whose every export has the fault."""

    def is_exporting() -> bool:
        return torch.jit.is_tracing() or torch.compiler.is_exporting()

    return plant(m.build(family, seed), Fault(kind, layer), is_exporting)


def real_faults(family: str, seed: int, each_kind: int) -> Iterator[Fault]:
    model, chooser = m.build(family, seed), random.Random(seed)
    for kind, ways in KINDS.items():
        layers = [name for name, layer in model.named_modules() if isinstance(layer, tuple(ways))]
        for layer in chooser.sample(layers, min(each_kind, len(layers))):
            if is_wrong(plant(m.build(family, seed), Fault(kind, layer)), family, seed):
                yield Fault(kind, layer)


def is_wrong(faulty: Callable[..., Any], family: str, seed: int) -> bool:
    """Whether an answer in production changes by over 0.1% of its channel's scale."""
    model, inputs = m.build(family, seed), m.production_inputs(family)
    return any(differ(answer(model, each), answer(faulty, each)) for each in inputs)


def answer(model: Callable[..., Any], inputs: m.Inputs) -> list[Tensor]:
    with torch.no_grad():
        result = model(*inputs)
    return [*map(torch.as_tensor, result if isinstance(result, tuple | list) else [result])]


def differ(expected: list[Tensor], outputs: list[Tensor]) -> bool:
    for want, got in zip(expected, outputs, strict=True):
        scale = want.abs().amax(tuple(range(2, want.ndim)) or 1, keepdim=True)
        if want.isfinite().all() and not ((want - got).abs() <= 1e-3 * scale + 1e-9).all():
            return True
    return False
