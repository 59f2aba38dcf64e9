"""Tracing a model, and noticing when the trace depends on the example's values.

A trace keeps only the path that the example took. Parity finds that only if a probe happens to
take another path, so the trace itself is watched: any value derived from an input that leaves
the graph for Python has been frozen. Reading a shape is harmless, since shapes are static.
"""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakIdKeyDictionary

from modelrace.models.adapter import Adapter

_READS_VALUES = {
    *("__bool__", "__int__", "__float__", "__complex__", "__index__", "__contains__"),
    *("item", "tolist", "numpy", "__array__", "__dlpack__", "equal", "allclose", "is_nonzero"),
    *("tensor", "new_tensor"),
}
_READS_SHAPE = {
    *("size", "shape", "numel", "nelement", "__len__", "_shape_as_tensor"),
    *("zeros_like", "ones_like", "empty_like", "full_like"),
    *("new_zeros", "new_ones", "new_empty", "new_full"),
}
_TAKES_ONLY_TYPE_FROM_SECOND = {"to", "type_as"}
_SHAPE_FOLLOWS_VALUES = {
    *("nonzero", "argwhere", "masked_select", "unique", "unique_consecutive", "bincount", "nms")
}
_LIBRARY_FOLDERS = (Path(torch.__file__).parent, Path(__file__).parent)


class _Watch(TorchFunctionMode):
    def __init__(self, inputs: tuple[torch.Tensor, ...]) -> None:
        super().__init__()
        self.frozen_at: str | None = None
        # Keyed by storage, so that a write through a view marks the whole tensor. The value says
        # whether the shape, too, follows the input's values.
        self._derived = WeakIdKeyDictionary()
        self._mark(inputs, ragged=False)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        name = _name_of(func)
        operands = args[:1] if name in _TAKES_ONLY_TYPE_FROM_SECOND else (args, kwargs)
        derived = [t for t in _tensors(operands) if t.untyped_storage() in self._derived]
        ragged = any(self._derived[tensor.untyped_storage()] for tensor in derived)
        if not derived or (name in _READS_SHAPE and not ragged):
            return result
        if name in _READS_VALUES or (ragged and name in ("__len__", "__iter__", "unbind")):
            self.frozen_at = self.frozen_at or _caller()
        masked = name == "__getitem__" and any(t.dtype == torch.bool for t in _tensors(args[1:]))
        found = name in _SHAPE_FOLLOWS_VALUES or (name == "where" and len(args) == 1 and not kwargs)
        self._mark(args[0] if name == "__setitem__" else result, ragged or masked or found)
        return result

    def _mark(self, value: object, ragged: bool) -> None:
        for tensor in _tensors(value):
            storage = tensor.untyped_storage()
            self._derived[storage] = ragged or self._derived.get(storage, False)


class _Watched(nn.Module):
    def __init__(self, adapter: Adapter) -> None:
        super().__init__()
        self.adapter = adapter
        self.frozen_at: str | None = None
        self.training = False

    def forward(self, *inputs: torch.Tensor) -> Any:
        watch = _Watch(inputs)
        with watch:
            outputs = self.adapter(*inputs)
        self.frozen_at = self.frozen_at or watch.frozen_at
        return outputs


def trace(
    adapter: Adapter, example: tuple[torch.Tensor, ...]
) -> tuple[torch.jit.ScriptModule, str | None]:
    """The traced model, and the first place where it froze something read from its input."""
    watched = _Watched(adapter)
    with torch.no_grad():
        traced = torch.jit.trace(watched, example, check_trace=False)
    return traced, watched.frozen_at


def _name_of(func: Any) -> str:
    name = getattr(func, "__name__", "")
    # A property such as .shape arrives as its descriptor's __get__.
    return str(getattr(func.__self__, "__name__", "") if name == "__get__" else name).split(".")[0]


def _tensors(value: object) -> list[torch.Tensor]:
    leaves = tree_leaves(value)
    leaves += [item for leaf in leaves if isinstance(leaf, torch.Size) for item in leaf]
    return [x for x in leaves if isinstance(x, torch.Tensor) and x.layout == torch.strided]


def _caller() -> str:
    for frame in reversed(traceback.extract_stack()):
        path = Path(frame.filename)
        if not any(map(path.is_relative_to, _LIBRARY_FOLDERS)):
            return f"{path.name}, line {frame.lineno}"
    return "an unknown place"
