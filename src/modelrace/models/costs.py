"""Parameters and multiply-accumulates, for the whole model and for each module.

MACs are those of convolutions, matrix products, attention and recurrent layers. An operator
that has no formula, and isn't known to be free of them, is reported by name and never as 0.
"""

import contextlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from modelrace.models.adapter import dtype_name
from modelrace.models.snapshot import ModuleCost


def _attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, *_: object) -> int:
    return math.prod(query.shape[:-1]) * key.shape[-2] * (query.shape[-1] + value.shape[-1])


def _recurrent(steps: torch.Tensor, ih: torch.Tensor, hh: torch.Tensor, *_: object) -> int:
    return math.prod(steps.shape[:-1]) * (ih.numel() + hh.numel())


# What torch's own counter leaves at 0.
_MAC_FORMULAS: dict[str, Callable[..., int]] = {
    "_scaled_dot_product_flash_attention_for_cpu": _attention,
    "mkldnn_rnn_layer": _recurrent,
    "dot": lambda a, *_: a.numel(),
    "mv": lambda matrix, *_: matrix.numel(),
    "addmv": lambda _, matrix, *rest: matrix.numel(),
    "addbmm": lambda _, a, b, *rest: a.numel() * b.shape[-1],
    "addmm_": lambda _, a, b, *rest: a.numel() * b.shape[-1],
}
_FREE_TAGS = {torch.Tag.pointwise, torch.Tag.reduction, torch.Tag.inplace_view}
_FREE_NAMES = re.compile(
    r"""_?(
      .*(batch|layer|group|instance|rms|vector)_norm.* | weight_norm.* | .*softmax | .*pool.*
    | upsample.* | grid_sampler.* | .*pad.* | .*dropout | embedding.* | pixel_.*shuffle
    | channel_shuffle | im2col | col2im | cat | stack | unsafe_.* | .*split.* | .*copy | clone
    | (new_)?(empty|zeros?|ones|full).* | fill | arange | linspace | eye | scalar_tensor
    | (rand|normal|uniform|bernoulli).* | lift_fresh | local_scalar_dense | equal | allclose
    | index.* | gather | .*scatter.* | masked_.* | where | nonzero | unique.* | repeat.* | roll
    | flip | tri[lu] | sort | topk | cum.* | median | searchsorted | bucketize | floor_divide
    | glu | prelu.* | gelu | hard(swish|tanh|sigmoid) | log_sigmoid.* | (leaky_|r)?relu.* | elu
    | assert.* | is_.* | pack_padded_sequence
    )_?""",
    re.VERBOSE,
)


class _MacCounter(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.running = [""]
        self.macs: Counter[str] = Counter({"": 0})
        self.uncounted: defaultdict[str, set[str]] = defaultdict(set)
        self.macs_by_dtype: Counter[str] = Counter()

    def __torch_dispatch__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        name = func.overloadpacket.__name__
        built_in = func.namespace == "aten"
        if built_in and name in _MAC_FORMULAS:
            self._add(_MAC_FORMULAS[name](*args), args)
        elif func.overloadpacket in flop_registry:
            flops = flop_registry[func.overloadpacket](*args, **kwargs, out_val=result)
            self._add(flops // 2, args)
        elif func.namespace not in ("prim", "profiler") and not (
            built_in and (func.is_view or _FREE_TAGS & {*func.tags} or _FREE_NAMES.fullmatch(name))
        ):
            for module in self._enclosing():
                self.uncounted[module].add(f"{func.namespace}.{name}")
        return result

    def enter(self, name: str) -> None:
        self.running.append(name)
        self._credit(0)

    def _add(self, macs: int, args: tuple[Any, ...]) -> None:
        self.macs_by_dtype[dtype_name(args[0].dtype)] += macs
        self._credit(macs)

    def _credit(self, macs: int) -> None:
        for module in self._enclosing():
            self.macs[module] += macs

    def _enclosing(self) -> set[str]:
        """The running module and its parents, containers such as ModuleList included."""
        parts = self.running[-1].split(".")
        return {".".join(parts[:end]) for end in range(len(parts) + 1)}


def count_costs(
    model: nn.Module, inputs: tuple[torch.Tensor, ...]
) -> tuple[tuple[ModuleCost, ...], str]:
    """Each module's cost, the whole model first, and the type that most MACs are done in."""
    counter = _MacCounter()
    names = [name for name, _ in model.named_modules() if name]
    # The fused path is one opaque operator for a whole transformer layer.
    fast_path = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        hooks = hooked(model, names, counter.enter, lambda _: counter.running.pop())
        with hooks, torch.no_grad(), counter:
            model(*inputs)
    finally:
        torch.backends.mha.set_fastpath_enabled(fast_path)
    costs = tuple(
        ModuleCost(
            name=name,
            kind=type(module).__name__,
            params=sum(parameter.numel() for parameter in module.parameters()),
            counted_macs=counter.macs.get(name),
            uncounted_ops=tuple(sorted(counter.uncounted[name])),
        )
        for name, module in model.named_modules()
    )
    busiest = counter.macs_by_dtype.most_common(1)
    return costs, busiest[0][0] if busiest else dtype_name(inputs[0].dtype)


@contextlib.contextmanager
def hooked(
    model: nn.Module,
    names: list[str],
    before: Callable[[str], object],
    after: Callable[[str], object],
) -> Iterator[None]:
    """Call `before` and `after` around each named module. Scripted modules take no hooks."""

    def hook(notify: Callable[[str], object], name: str) -> Callable[..., None]:
        def call(*_: object) -> None:
            notify(name)

        return call

    with contextlib.ExitStack() as stack:
        for name in names:
            module = model.get_submodule(name)
            if not isinstance(module, torch.jit.ScriptModule):
                stack.enter_context(module.register_forward_pre_hook(hook(before, name)))
                stack.enter_context(module.register_forward_hook(hook(after, name)))
        yield
