"""What a model does with each input, learnt by following the input through one eager call."""

import bisect
import contextlib
import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.weak import WeakIdKeyDictionary

from modelrace.models.adapter import as_tensors
from modelrace.models.probing.interception import Interceptor, dense_tensors
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Call


class Role(enum.Enum):
    INDEX = enum.auto()
    MASK = enum.auto()
    LENGTH = enum.auto()
    NUMBER = enum.auto()
    UNUSED = enum.auto()


class Risk(enum.Enum):
    """Operators that runtimes define differently at some values, or that take sizes."""

    POLE = "log log2 log10 log1p logit xlogy div reciprocal sqrt rsqrt pow linalg_vector_norm"
    ANGLE = "atan2 acos asin atanh acosh angle sign sgn"
    STEP = "round floor ceil trunc frac remainder fmod floor_divide bucketize searchsorted"
    SIZE = "repeat_interleave bincount"
    """A large value here would fill the memory."""


_RISKS = {name: risk for risk in Risk for name in risk.value.split()}
_MOVES_VALUES = {"to_copy", "clone", "copy", "cat", "stack", "repeat", "flip", "roll"}
_MOVES_VALUES |= {"constant_pad_nd", "unsafe_view", "index", "gather", "index_select"}
_SAYS_NOTHING = {"sum", "cumsum", "any", "all", "local_scalar_dense", "nonzero"}
_COMPARES = {"eq", "ne", "lt", "le", "gt", "ge"}
_HAS_A_THRESHOLD = {*_COMPARES, "clamp", "clamp_min", "clamp_max", "hardtanh", "threshold"}
_DIVIDES = {"remainder", "fmod", "floor_divide"}


@dataclass
class Use:
    role: Role = Role.UNUSED
    highest: int = 1
    """The last index of its table, or the longest length."""
    padding: int = 0
    """The index that stands for no token."""
    thresholds: set[float] = field(default_factory=set)
    """The constants that it is compared with, or divided by with a remainder."""
    risks: set[Risk] = field(default_factory=set)
    """Of the operators that it reaches."""


@dataclass
class _Seen:
    roles: set[Role] = field(default_factory=set)
    own_tables: set[int] = field(default_factory=set)
    derived_tables: set[int] = field(default_factory=set)
    """The sizes of the tables that it indexes as it is, and after some arithmetic."""


def learn_uses(model: nn.Module, call: Call, inputs: Arrays) -> list[Use]:
    """A call that fails still teaches what came before. The caller reports the failure."""

    def takes(index: int, value: int) -> bool:
        given = [np.full_like(a, value) if i == index else a for i, a in enumerate(inputs)]
        with contextlib.suppress(Exception), torch.no_grad():
            call.run(model, as_tensors(given))
            return True
        return False

    tensors = as_tensors(inputs)
    watch = _Watch(tensors)
    with contextlib.suppress(Exception), torch.no_grad(), watch:
        call.run(model, tensors)
        watch.finished = True
    for index, (use, seen, array) in enumerate(zip(watch.uses, watch.seen, inputs, strict=True)):
        if array.dtype.kind == "b" or "mask" in call.names[index].lower():
            use.role = Role.MASK
        elif array.dtype.kind in "fc":
            use.role = Role.NUMBER
        elif size := _table_size(seen, array, lambda value: takes(index, value)):  # noqa: B023
            use.role, use.highest = Role.INDEX, size - 1
        elif seen.roles:
            use.role = next(r for r in (Role.LENGTH, Role.NUMBER, Role.MASK) if r in seen.roles)
        elif watch.is_read(index) or not watch.finished:
            use.role = Role.NUMBER
    return watch.uses


def _table_size(seen: _Seen, array: np.ndarray, takes: Callable[[int], bool]) -> int | None:
    if seen.own_tables:
        return min(seen.own_tables)
    size = max(seen.derived_tables, default=0)
    if not size or size > np.iinfo(array.dtype).max or takes(size):
        return None
    return max(2, bisect.bisect(range(size), False, lo=1, key=lambda value: not takes(value)))


class _Watch(Interceptor):
    def __init__(self, inputs: tuple[torch.Tensor, ...]) -> None:
        super().__init__()
        self.uses, self.seen = [Use() for _ in inputs], [_Seen() for _ in inputs]
        self.finished = False
        self._read: set[int] = set()
        # By storage, so that views share a mark: the inputs whose values a tensor holds unchanged,
        # and those that it was computed from.
        self._holds, self._follows = WeakIdKeyDictionary(), WeakIdKeyDictionary()
        for index, tensor in enumerate(inputs):
            self._holds[tensor.untyped_storage()] = {index}
            self._follows[tensor.untyped_storage()] = {index}

    def is_read(self, index: int) -> bool:
        return index in self._read

    def run(self, name: str, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        table, indices = _lookup(name, args)
        for index in self._marks(self._holds, indices):
            self.seen[index].own_tables.add(table)
            if name == "embedding" and args[2:] and args[2] >= 0:
                self.uses[index].padding = args[2]
        for index in self._marks(self._follows, indices):
            self.seen[index].derived_tables.add(table)
        result = func(*args, **kwargs)
        if func.is_view or name.endswith("_like") or name.startswith("new_"):
            return result
        followed = self._marks(self._follows, (args, kwargs))
        self._read |= followed
        outputs = dense_tensors(result)
        truncates = name == "to_copy" and _truncates(args[0], result)
        risk = Risk.STEP if truncates or kwargs.get("rounding_mode") else _RISKS.get(name)
        if risk := Risk.SIZE if type(result) is int and name == "local_scalar_dense" else risk:
            for index in followed:
                self.uses[index].risks.add(risk)
        moves = name in _MOVES_VALUES and all(out.dtype != torch.bool for out in outputs)
        held = self._marks(self._holds, args[:1] if table else args)
        for index in () if moves or name in _SAYS_NOTHING else held:
            self._note(index, name, args)
        for storage in (output.untyped_storage() for output in outputs):
            self._holds[storage] = held if moves else set()
            self._follows[storage] = followed
        return result

    def _note(self, index: int, name: str, args: tuple[Any, ...]) -> None:
        use, role = self.uses[index], Role.NUMBER
        numbers = [a for a in args if isinstance(a, int | float) and not isinstance(a, bool)]
        others = [t for t in dense_tensors(args) if index not in self._marks(self._holds, t)]
        if name in _HAS_A_THRESHOLD | _DIVIDES:
            use.thresholds.update(numbers)
        if name in ("eq", "ne") and numbers and numbers[0] >= 0 and not numbers[0] % 1:
            use.padding = int(numbers[0])
        if name in _COMPARES and others and _counts_up(others[0]):
            role, use.highest = Role.LENGTH, int(others[0].max()) + 1
        elif (
            name.startswith(("to_copy", "logical_"))
            or (name in (*_COMPARES, "rsub") and numbers and 0 <= numbers[0] <= 1)
            or (name == "mul" and self._marks(self._follows, others) - {index})
        ):
            role = Role.MASK
        self.seen[index].roles.add(role)

    def _marks(self, marks: Any, value: object) -> set[int]:
        return {i for t in dense_tensors(value) for i in marks.get(t.untyped_storage(), ())}


def _lookup(name: str, args: tuple[Any, ...]) -> tuple[int, object]:
    """For an operator that reads a table, the table's size and the indices."""
    if name in ("embedding", "embedding_bag", "embedding_bag_forward_only"):
        return len(args[0]), args[1]
    if name in ("gather", "index_select", "scatter") and args[0].ndim:
        return args[0].shape[args[1]], args[2]
    if name == "index":
        used = [(a, t) for a, t in enumerate(args[1]) if t is not None and t.dtype != torch.bool]
        return (args[0].shape[used[-1][0]], used[-1][1]) if used else (0, None)
    return 0, None


def _truncates(source: torch.Tensor, result: torch.Tensor) -> bool:
    return source.is_floating_point() and not result.is_floating_point()


def _counts_up(tensor: torch.Tensor) -> bool:
    values = tensor.unique() if not tensor.is_floating_point() else tensor.flatten()
    return len(values) > 1 and bool((values == torch.arange(len(values))).all())
