"""Counting the activations that a model reads and writes, operator by operator."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.utils._pytree import tree_leaves

from modelrace.spec.snapshot import ModuleCost
from modelrace.spec.workload import Workload

_NONLINEAR = re.compile(
    r"softmax|(layer|group|instance|rms)_norm|gelu|silu|sigmoid|(?<!hard)tanh|mish|erf|exp_?$"
)
_FUSED = re.compile(r"batch_norm|relu|hardtanh|hardswish|gelu|silu|dropout|constant_pad")
_FEW_CHANNELS = 4


@dataclass
class _Buffer:
    size: int
    born: int
    last_used: int
    takes_over: "_Buffer | None" = None
    """The one that it can be written over, if nothing reads that afterwards."""


class Traffic:
    """Whatever depends on no input is a weight, since a runtime would compute it once."""

    def __init__(self, model: nn.Module, inputs: Sequence[torch.Tensor], batch_size: int) -> None:
        tensors = {_place(t): t.numel() for t in (*model.parameters(), *model.buffers())}
        self._counts = Counter({"weights": sum(tensors.values()), "batch_size": batch_size})
        self._live = {_place(tensor): _Buffer(tensor.numel(), 0, 0) for tensor in inputs}
        self._buffers, self._step = [*self._live.values()], 0

    def add(self, func: Any, args: tuple[Any, ...], kwargs: Any, result: Any, macs: int) -> None:
        name = func.overloadpacket.__name__
        given, made = _tensors([args, kwargs]), _tensors(result)
        if func.is_view or name == "_unsafe_view" or not made:
            return
        read = [tensor for tensor in given if _place(tensor) in self._live]
        # A generator's tokens come back to it through NumPy, where nothing can follow them.
        if not (read or name == "embedding"):
            for tensor in made:
                self._live.pop(_place(tensor), None)
            return
        elementwise = torch.Tag.pointwise in func.tags or bool(_FUSED.search(name))
        size, moved = made[0].numel(), _size(read) + _size(made)
        self._counts.update(eager_layers=1, eager_traffic=moved)
        if not elementwise:
            self._counts.update(layers=1, traffic=moved)
        elif read[1:]:  # such as a residual sum, which joins the layer before it
            self._counts.update(traffic=_size(read[1:]))
        if _NONLINEAR.search(name):
            self._counts.update(nonlinear=size)
        if macs:
            self._add_products(name, args, macs, _size(given) - _size(read))
        self._follow(read, made, elementwise)

    def workload(self, total: ModuleCost) -> Workload | None:
        """None if the counter couldn't see the model's work."""
        if total.uncounted_ops and not total.counted_macs:
            return None
        changes: Counter[int] = Counter()
        for buffer in self._buffers:
            old = buffer.takes_over
            changes[buffer.born + bool(old and old.last_used == buffer.born)] += buffer.size
            changes[buffer.last_used + 1] -= buffer.size
        peak = max(itertools.accumulate(changes[step] for step in sorted(changes)), default=0)
        return Workload(**self._counts, peak_activations=peak, uncounted=bool(total.uncounted_ops))

    def _add_products(self, name: str, args: tuple[Any, ...], macs: int, weights: int) -> None:
        self._counts[_kind(name, args)] += macs
        if "rnn" in name:  # one operator, whose steps can't run side by side
            steps = args[0].shape[0]
            self._counts.update(layers=steps - 1, eager_layers=steps - 1)
        if "attention" in name:  # its softmax, and the two products around it
            scores = args[0].shape[:-1].numel() * args[1].shape[-2]
            self._counts.update(nonlinear=scores, layers=2, traffic=2 * scores)
        self._counts.update(weights_read=weights)

    def _follow(self, read: list[torch.Tensor], made: list[torch.Tensor], in_place: bool) -> None:
        self._step += 1
        sources = {_place(tensor): self._live[_place(tensor)] for tensor in read}
        for buffer in sources.values():
            buffer.last_used = self._step
        for tensor in (tensor for tensor in made if _place(tensor) not in sources):
            alike = (b for b in sources.values() if in_place and b.size == tensor.numel())
            buffer = _Buffer(tensor.numel(), self._step, self._step, next(alike, None))
            self._live[_place(tensor)] = buffer
            self._buffers.append(buffer)


def _kind(name: str, args: tuple[Any, ...]) -> str:
    if "convolution" not in name:
        return "other_macs" if "rnn" in name else "matmul_macs"
    weight, stride, transposed, groups = args[1], args[3], args[6], args[8]
    if weight.ndim != 4 or transposed:
        return "other_macs"
    if groups > 1 and weight.shape[1] <= _FEW_CHANNELS:
        return "depthwise_macs"
    spatial = weight.shape[2:] == (3, 3) and max(stride) == 1 and groups == 1
    return "spatial_macs" if spatial and weight.shape[1] > _FEW_CHANNELS else "conv_macs"


def _tensors(value: Any) -> list[torch.Tensor]:
    leaves = (leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor))
    return [leaf for leaf in leaves if leaf.layout == torch.strided and leaf.numel()]


def _size(tensors: Iterable[torch.Tensor]) -> int:
    return sum(tensor.numel() for tensor in tensors)


def _place(tensor: torch.Tensor) -> int:
    """The same for a tensor and its views."""
    return tensor.untyped_storage().data_ptr() if tensor.layout == torch.strided else id(tensor)
