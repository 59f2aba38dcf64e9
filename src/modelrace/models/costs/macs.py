"""Parameters and multiply-accumulates, for the whole model and for each module.

MACs are those of convolutions, matrix products, attention and recurrent layers. An operator
that has no formula, and isn't known to be free of them, is reported by name and never as 0.
"""

import contextlib
import math
import re
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import nn
from torch._ops import HigherOrderOperator
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

from modelrace.models.adapter import dtype_name
from modelrace.models.costs.memory_traffic import Traffic
from modelrace.spec.calls import Call
from modelrace.spec.snapshot import ModuleCost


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


Stack = tuple[str, ...]


class _MacCounter(TorchDispatchMode):
    """Books each operator to the stack of modules that is running."""

    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # shielding the counter from dynamo would import it, which takes 2 s

    def __init__(self, traffic: Traffic | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.traffic = traffic
        self.running: Stack = ("",)
        self.macs: Counter[Stack] = Counter({self.running: 0})
        self.uncounted: defaultdict[Stack, set[str]] = defaultdict(set)
        self.macs_by_dtype: Counter[str] = Counter()

    def __torch_dispatch__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        if isinstance(func, HigherOrderOperator):  # such as torch.cond, whose inside is hidden
            self.uncounted[self.running].add(func.name())
            return result
        name = func.overloadpacket.__name__
        built_in, macs = func.namespace == "aten", 0
        if built_in and name in _MAC_FORMULAS:
            self._add(macs := _MAC_FORMULAS[name](*args), args)
        elif func.overloadpacket in flop_registry:
            flops = flop_registry[func.overloadpacket](*args, **kwargs, out_val=result)
            self._add(macs := flops // 2, args)
        elif func.namespace not in ("prim", "profiler") and not (
            built_in and (func.is_view or _FREE_TAGS & {*func.tags} or _FREE_NAMES.fullmatch(name))
        ):
            self.uncounted[self.running].add(f"{func.namespace}.{name}")
        if self.traffic:
            self.traffic.add(func, args, kwargs, result, macs)
        return result

    def enter(self, name: str) -> None:
        self.running += (name,)
        self.macs[self.running] += 0

    def leave(self, _: str) -> None:
        self.running = self.running[:-1]

    def by_module(self) -> tuple[Counter[str], defaultdict[str, set[str]]]:
        """Each stack counts for its modules, and for containers of theirs that are never called."""
        called = {stack[-1] for stack in self.macs}
        macs: Counter[str] = Counter()
        uncounted: defaultdict[str, set[str]] = defaultdict(set)
        for stack, count in self.macs.items():
            parents = {name[: dot.start()] for name in stack for dot in re.finditer(r"\.", name)}
            for name in {*stack} | (parents - called):
                macs[name] += count
                uncounted[name] |= self.uncounted[stack]
        return macs, uncounted

    def _add(self, macs: int, args: tuple[Any, ...]) -> None:
        self.macs_by_dtype[dtype_name(args[0].dtype)] += macs
        self.macs[self.running] += macs


def count_costs(
    model: nn.Module,
    inputs: tuple[torch.Tensor, ...],
    call: Call | None = None,
    traffic: Traffic | None = None,
) -> tuple[tuple[ModuleCost, ...], str]:
    """Each module's cost, the whole model first, and the type that most MACs are done in."""
    counter = _MacCounter(traffic)
    names = [name for name, _ in model.named_modules() if name]
    # The fused path is one opaque operator for a whole transformer layer.
    fast_path = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        with hooked(model, names, counter.enter, counter.leave), torch.no_grad(), counter:
            call.run(model, inputs) if call else model(*inputs)
    except Exception:
        # The model runs without the counter, so it can still race.
        traceback.print_exc()
        counter = _MacCounter()
        counter.uncounted[counter.running].add("any operator: the model can't run under a counter")
    finally:
        torch.backends.mha.set_fastpath_enabled(fast_path)
    macs, uncounted = counter.by_module()
    costs = tuple(
        ModuleCost(
            name=name,
            kind=type(module).__name__,
            params=sum(parameter.numel() for parameter in module.parameters()),
            counted_macs=macs.get(name),
            uncounted_ops=tuple(sorted(uncounted[name])),
        )
        for name, module in model.named_modules()
    )
    busiest = counter.macs_by_dtype.most_common(1)
    floats = (tensor for tensor in (*inputs, *model.parameters()) if tensor.is_floating_point())
    return costs, busiest[0][0] if busiest else dtype_name(next(floats, inputs[0]).dtype)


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
        modules = dict(model.named_modules())
        for name in names:
            module = modules[name]
            if not isinstance(module, torch.jit.ScriptModule):
                stack.enter_context(module.register_forward_pre_hook(hook(before, name)))
                stack.enter_context(module.register_forward_hook(hook(after, name)))
        yield
