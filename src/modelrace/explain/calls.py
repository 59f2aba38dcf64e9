"""One call of a module, with the arguments that eager gave it, as a model of its own."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch import nn

from modelrace.explain.sources import calling_line, source_of
from modelrace.models.adapter import as_tensors, output_arrays
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Slot, map_leaves

# A shared activation or a recurrent cell may be called hundreds of times.
_CALLS_OF_ONE_MODULE = 3


class ModuleCall(nn.Module):
    """It takes the call's tensors in a row, and returns the result's."""

    def __init__(
        self, name: str, module: nn.Module, args: Any, kwargs: Any, called_at: str | None
    ) -> None:
        super().__init__()
        self.name, self.module, self.called_at, self.training = name, module, called_at, False
        self.inputs: Arrays = []
        slots: dict[int, Slot] = {}

        def slot(_: object, tensor: torch.Tensor) -> Slot:
            if id(tensor) not in slots:  # attention asks whether its query is its key
                slots[id(tensor)] = Slot(len(self.inputs))
                self.inputs += output_arrays(tensor)
            return slots[id(tensor)]

        self._arguments = map_leaves((args, kwargs), torch.Tensor, slot)

    @property
    def source(self) -> str | None:
        return source_of(self.module, self.called_at)

    def forward(self, *tensors: torch.Tensor) -> list[torch.Tensor]:
        args, kwargs = map_leaves(self._arguments, Slot, lambda _, slot: tensors[slot.index])
        return tensors_in(self.module(*args, **kwargs))

    def answer(self) -> Arrays:
        with torch.no_grad():
            return output_arrays(self(*as_tensors(self.inputs)))

    def inner_calls(
        self, is_wanted: Callable[[nn.Module], bool] = lambda _: True
    ) -> list["ModuleCall"]:
        """The outermost calls of wanted modules that it makes, in order."""
        found: list[ModuleCall] = []
        running: list[str] = []
        counts: Counter[str] = Counter()

        def enter(name: str, module: nn.Module, args: Any, kwargs: Any) -> None:
            counts[name] += 1
            if not running and counts[name] <= _CALLS_OF_ONE_MODULE:
                with contextlib.suppress(RuntimeError, TypeError):  # such as a nested tensor
                    at = calling_line() or self.called_at or self.source
                    found.append(ModuleCall(name, module, args, kwargs, at))
            running.append(name)

        inner = {n: m for n, m in self.named_inside().items() if is_wanted(m)}
        with hooked(inner, enter, running.pop):
            self.answer()
        return found

    def named_inside(self) -> dict[str, nn.Module]:
        inside = self.module.named_modules(prefix=self.name)
        return {name: module for name, module in inside if module is not self.module}


def tensors_in(value: object) -> list[torch.Tensor]:
    found: list[torch.Tensor] = []
    plain = vars(value) if hasattr(value, "__dataclass_fields__") else value
    map_leaves(plain, torch.Tensor, lambda _, tensor: found.append(tensor))
    return found


@contextlib.contextmanager
def hooked(
    modules: Mapping[str, nn.Module],
    enter: Callable[[str, nn.Module, Any, Any], None],
    leave: Callable[[], object],
) -> Iterator[None]:
    def before(name: str) -> Callable[..., None]:
        return lambda module, args, kwargs: enter(name, module, args, kwargs)

    def after(*_: object) -> None:
        leave()

    with contextlib.ExitStack() as stack:
        for name, module in modules.items():
            if not isinstance(module, torch.jit.ScriptModule):
                stack.enter_context(
                    module.register_forward_pre_hook(before(name), with_kwargs=True)
                )
                stack.enter_context(module.register_forward_hook(after))
        yield
