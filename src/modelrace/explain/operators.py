"""The torch functions that one call of a module runs, recorded so that part can be run again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from modelrace.explain.calls import ModuleCall, hooked, tensors_in
from modelrace.explain.sources import calling_line, source_of
from modelrace.models.adapter import as_tensors, output_arrays
from modelrace.spec.arrays import Arrays
from modelrace.spec.blame import Blame
from modelrace.spec.calls import Slot, map_leaves


@dataclass(frozen=True)
class Step:
    function: Callable[..., Any]
    arguments: Any
    """(args, kwargs), with a Slot for each tensor."""
    reads: tuple[int, ...]
    writes: tuple[int, ...]
    module: str
    kind: str
    source: str | None

    def blame(self, error: float, problem: str | None) -> Blame:
        name = getattr(self.function, "__name__", "")
        # A property such as .T arrives as its descriptor's __get__.
        name = (
            getattr(getattr(self.function, "__self__", None), "__name__", name)
            if name == "__get__"
            else name
        )
        return Blame(self.module, self.kind, self.source, error, name.strip("_"), problem)


class Recording(TorchFunctionMode):
    """Tensors are numbered as they appear, and one that is changed in place gets a new number."""

    def __init__(self, call: ModuleCall) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self.values: list[torch.Tensor] = []
        self.from_input: set[int] = set()
        self._numbers: dict[int, int] = {}
        self._alive: list[torch.Tensor] = []  # or an id could be used twice
        self._running = [(call.name, call.module, call.called_at)]
        inputs = as_tensors(call.inputs)
        self.from_input.update(self._add(tensor, copy=True) for tensor in inputs)

        def enter(name: str, module: nn.Module, *_: object) -> None:
            self._running.append((name, module, calling_line() or self._running[-1][2]))

        with torch.no_grad(), hooked(call.named_inside(), enter, self._running.pop), self:
            results = call(*inputs)
        self.results = [self._number_of(tensor) for tensor in results]

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        given = (args, kwargs or {})
        reads = tuple(map(self._number_of, tensors_in(given)))
        arguments = map_leaves(given, torch.Tensor, lambda _, t: Slot(self._number_of(t)))
        result = func(*args, **(kwargs or {}))
        if made := _made_by(func, args, result):
            follows = not self.from_input.isdisjoint(reads)
            writes = tuple(self._add(tensor, copy=follows) for tensor in made)
            self.from_input.update(writes if follows else ())
            name, module, called_at = self._running[-1]
            source = calling_line() or source_of(module, called_at)
            if follows:
                self.steps.append(
                    Step(func, arguments, reads, writes, name, type(module).__name__, source)
                )
        return result

    def tail(self, start: int) -> tuple[nn.Module, Arrays]:
        """The steps from `start` on, as a model, and eager's values of what they read."""
        steps = self.steps[start:]
        made = {number for step in steps for number in step.writes}
        needed = dict.fromkeys(n for step in steps for n in step.reads if n not in made)
        inputs = [number for number in needed if number in self.from_input]
        constants = {n: self.values[n] for n in needed if n not in self.from_input}
        results = [number for number in self.results if number in made]
        model = _Replay(steps, inputs, constants, results)
        return model, output_arrays([self.values[number] for number in inputs])

    def _number_of(self, tensor: torch.Tensor) -> int:
        number = self._numbers.get(id(tensor))
        return self._add(tensor, copy=False) if number is None else number

    def _add(self, tensor: torch.Tensor, copy: bool) -> int:
        self._numbers[id(tensor)] = len(self.values)
        self._alive.append(tensor)
        self.values.append(tensor.detach().clone() if copy else tensor.detach())
        return len(self.values) - 1


class _Replay(nn.Module):
    def __init__(
        self,
        steps: Sequence[Step],
        inputs: Sequence[int],
        constants: dict[int, torch.Tensor],
        results: Sequence[int],
    ) -> None:
        super().__init__()
        self._steps, self._inputs, self._results = steps, inputs, results
        self._constants, self.training = list(constants), False
        for number, tensor in constants.items():
            self.register_buffer(f"constant_{number}", tensor.clone())

    def forward(self, *inputs: torch.Tensor) -> list[torch.Tensor]:
        values: dict[int, torch.Tensor] = {
            number: getattr(self, f"constant_{number}") for number in self._constants
        }
        values |= dict(zip(self._inputs, inputs, strict=True))

        def value_of(_: object, slot: Slot) -> torch.Tensor:
            return values[slot.index]

        for step in self._steps:
            args, kwargs = map_leaves(step.arguments, Slot, value_of)
            result = step.function(*args, **kwargs)
            values |= dict(zip(step.writes, _made_by(step.function, args, result), strict=True))
        return [values[number] for number in self._results]


def _made_by(func: Any, args: tuple[Any, ...], result: object) -> list[torch.Tensor]:
    return [args[0]] if getattr(func, "__name__", "") == "__setitem__" else tensors_in(result)
