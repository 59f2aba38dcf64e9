"""Mapping a flat list of tensors to the arguments of a model's forward method."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Place = tuple[int | str | float | tuple[int | str, ...] | None, ...]
"""The indices and keys that lead to an array within some arguments."""
MOST_YIELDED = 10_000
"""How many examples are taken from a function, which may yield without end."""


@dataclass(frozen=True)
class Arguments:
    """Arrays and constants, nested as they came."""

    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, value: object) -> "Arguments":
        """A dict is named inputs, a tuple is several, and anything else is one."""
        if isinstance(value, Mapping):
            return cls(kwargs=dict(value))
        return cls(value if isinstance(value, tuple) else (value,))

    def arrays(self) -> dict[Place, np.ndarray]:
        found: dict[Place, np.ndarray] = {}
        map_leaves({**dict(enumerate(self.args)), **self.kwargs}, np.ndarray, found.__setitem__)
        return found


@dataclass(frozen=True)
class Slot:
    """Stands for the tensor at this index of the flat list."""

    index: int


@dataclass(frozen=True)
class Call:
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]
    """Each argument is a JSON value that `to_template` made."""
    names: tuple[str, ...]
    """Each tensor's name, as the model knows it."""
    places: tuple[Place, ...]
    """Where each tensor is found in the Arguments that it comes from."""

    @property
    def is_flat(self) -> bool:
        return not self.kwargs and all(isinstance(a, dict) and "tensor" in a for a in self.args)

    def bind(self, model: Callable[..., Any], tensors: Sequence[Any]) -> Callable[[], Any]:
        args, kwargs = self.filled(tensors)
        return functools.partial(model, *args, **kwargs)

    def run(self, model: Callable[..., Any], tensors: Sequence[Any]) -> Any:
        args, kwargs = self.filled(tensors)
        return model(*args, **kwargs)

    def filled(self, tensors: Sequence[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        args = tuple(_from_template(argument, tensors) for argument in self.args)
        return args, {name: _from_template(item, tensors) for name, item in self.kwargs.items()}


def to_template(value: Any) -> Any:
    """An argument with Slots in it, as JSON that keeps tuples, lists and dict keys apart."""
    if isinstance(value, Slot):
        return {"tensor": value.index}
    if isinstance(value, Mapping):
        return {"dict": [[to_template(key), to_template(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return {"list" if isinstance(value, list) else "tuple": [*map(to_template, value)]}
    return value


def _from_template(template: Any, tensors: Sequence[Any]) -> Any:
    if not isinstance(template, dict):
        return template
    if "tensor" in template:
        return tensors[template["tensor"]]
    if "dict" in template:
        pairs = template["dict"]
        return {_from_template(key, tensors): _from_template(item, tensors) for key, item in pairs}
    if "list" in template:
        return [_from_template(item, tensors) for item in template["list"]]
    return tuple(_from_template(item, tensors) for item in template["tuple"])


def map_leaves(
    value: Any, leaf: type, change: Callable[[Place, Any], Any], place: Place = ()
) -> Any:
    if isinstance(value, leaf):
        return change(place, value)
    if isinstance(value, Mapping):
        return {key: map_leaves(item, leaf, change, (*place, key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [map_leaves(item, leaf, change, (*place, i)) for i, item in enumerate(value)]
        return items if isinstance(value, list) else tuple(items)
    return value
