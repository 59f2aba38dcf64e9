"""Tracing a model, and noticing when the trace depends on the example's values.

A trace keeps only the path that the example took. Parity finds that only if a probe happens to
take another path, so the trace itself is watched: any value derived from an input that leaves
the graph for Python has been frozen. Reading a shape is harmless, since shapes are static.
"""

import enum
import gc
import inspect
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
from modelrace.spec import calls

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
_TAKES_SIZES = {
    *("narrow", "split", "topk", "view", "reshape", "expand", "repeat", "tile", "pad"),
    *("repeat_interleave", "interpolate", "new_zeros", "new_ones", "new_empty", "new_full"),
}
_MADE_FROM_SIZES = {"arange", "linspace", "zeros", "ones", "empty", "full", "eye"}
_SHAPE_FOLLOWS_VALUES = {
    *("nonzero", "argwhere", "masked_select", "unique", "unique_consecutive", "bincount", "nms")
}
_HARMLESS = ("batched_nms", "check_roi_boxes_shape", "resize_boxes")
_LIBRARY_FOLDERS = (Path(torch.__file__).parent, Path(__file__).parent, Path(calls.__file__).parent)


class _Follows(enum.IntEnum):
    """How much of a tensor depends on the input's values."""

    NOTHING = 0
    VALUES = 1
    SHAPE_TOO = 2


class _Watch(TorchFunctionMode):
    def __init__(self, inputs: tuple[torch.Tensor, ...]) -> None:
        super().__init__()
        self.frozen_at: str | None = None
        # Keyed by storage, so that a write through a view marks the whole tensor.
        self._marks = WeakIdKeyDictionary()
        gc.unfreeze()  # get_objects() leaves out what the launcher froze
        existing = [item for item in gc.get_objects() if type(item) in (torch.Tensor, nn.Parameter)]
        self._mark(existing, _Follows.NOTHING)
        self._mark(inputs, _Follows.VALUES)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        name = _name_of(func)
        # These take only a type and a device from their other tensor.
        operands = {"to": args[:1], "type_as": args[:1], "new_tensor": args[1:]}.get(name, args)
        follows = self._follows((operands, kwargs))
        if self._sets_a_shape(name, args, kwargs):
            follows = _Follows.SHAPE_TOO
        elif name in _READS_SHAPE and follows == _Follows.VALUES:
            follows = _Follows.NOTHING
        counts = name in ("__len__", "__iter__", "unbind")
        if (follows and name in _READS_VALUES) or (follows == _Follows.SHAPE_TOO and counts):
            self.frozen_at = self.frozen_at or _caller()
        result = func(*args, **(kwargs or {}))
        if name == "__setitem__":
            self._mark(args[0], min(follows, _Follows.VALUES))
        else:
            self._mark(result, follows)
        return result

    def _sets_a_shape(self, name: str, args: tuple[Any, ...], kwargs: Any) -> bool:
        if name == "__getitem__":
            parts = args[1] if isinstance(args[1], tuple) else args[1:]
            bounds = [(p.start, p.stop, p.step) for p in parts if isinstance(p, slice)]
            masks = [t for t in _tensors(parts) if t.dtype in (torch.bool, torch.uint8)]
            return bool(self._follows((bounds, masks)))
        if name in _TAKES_SIZES:
            return bool(self._follows((args[1:], kwargs)))
        finds = name in _SHAPE_FOLLOWS_VALUES or (name == "where" and len(args) == 1 and not kwargs)
        return (finds or name in _MADE_FROM_SIZES) and bool(self._follows((args, kwargs)))

    def _follows(self, value: object) -> _Follows:
        # A tensor that wasn't seen being made came out of scripted code, and could be anything.
        marks = (self._marks.get(t.untyped_storage(), _Follows.SHAPE_TOO) for t in _tensors(value))
        return max(marks, default=_Follows.NOTHING)

    def _mark(self, value: object, follows: _Follows) -> None:
        for tensor in _tensors(value):
            storage = tensor.untyped_storage()
            self._marks[storage] = max(follows, self._marks.get(storage, follows))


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


def _caller() -> str | None:
    """None in those of torchvision's functions that read only sizes, or freeze no result."""
    for frame, line in traceback.walk_stack(inspect.currentframe()):
        path = Path(frame.f_code.co_filename)
        if frame.f_code.co_qualname.partition(".")[0] in _HARMLESS and "torchvision" in path.parts:
            return None
        if not any(map(path.is_relative_to, _LIBRARY_FOLDERS)):
            return f"{path.name}, line {line}"
    return "an unknown place"
