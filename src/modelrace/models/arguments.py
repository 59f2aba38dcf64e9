"""Turning example inputs into arrays, and matching them to a model's parameters."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from modelrace.errors import BadInput, unknown_name
from modelrace.spec.calls import Arguments, Call, Place, Slot, map_leaves, to_template


def parameters_of(model: Any) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(model.forward).parameters.values())
    except ValueError:  # a scripted module has a schema in place of a signature
        kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        return [
            inspect.Parameter(a.name, kind, default=None if a.has_default_value() else empty)
            for a in model.forward.schema.arguments[1:]
        ]


def arrange(model: Any, given: Arguments) -> Call:
    """Match inputs to the model's parameters by name, so that like ones can't swap places."""
    parameters = parameters_of(model)
    positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    known = [p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    takes_any = any(p.kind == p.VAR_KEYWORD for p in parameters)
    marked = map_leaves({**dict(enumerate(given.args)), **given.kwargs}, np.ndarray, _Found)
    args = [marked[index] for index in range(len(given.args))]
    kwargs = {name: marked[name] for name in given.kwargs}
    if kwargs and not args and positional and not set(kwargs) & set(known):
        if len(kwargs) == 1:
            args, kwargs = [*kwargs.values()], {}
        elif len(known) == 1:
            args, kwargs = [kwargs], {}
    for name in kwargs:
        if name not in known and not takes_any:
            raise unknown_name("input of the model:", name, known)
        if name in positional[: len(args)]:
            raise BadInput(f"The input {name} is given both by position and by name.")
    # By position wherever possible, since a scripted model converts only in that form.
    while len(args) < len(positional) and positional[len(args)] in kwargs:
        args.append(kwargs.pop(positional[len(args)]))

    labels = [*positional, *(f"input[{i}]" for i in range(len(positional), len(args)))]
    names: list[str] = []
    places: list[Place] = []

    def slot(place: Place, found: _Found) -> Slot:
        side, top, *inner = place
        name = top if side else labels[cast(int, top)]
        names.append(str(name) + "".join(f"[{key!r}]" for key in inner))
        places.append(found.place)
        return Slot(len(places) - 1)

    args, kwargs = map_leaves((tuple(args), kwargs), _Found, slot)
    if not places:
        raise BadInput("The example inputs hold no tensor.")
    keywords = {name: to_template(value) for name, value in kwargs.items()}
    return Call(tuple(map(to_template, args)), keywords, tuple(names), tuple(places))


@dataclass(frozen=True)
class _Found:
    place: Place
    array: np.ndarray


def as_arrays(value: Any, numbers_too: bool = False) -> Any:
    """Tensors as contiguous arrays, in types that every engine takes. Floats become fp32."""
    if isinstance(value, Mapping):
        return {key: as_arrays(item, numbers_too) for key, item in value.items()}
    if isinstance(value, list | tuple):
        if (
            numbers_too
            and isinstance(value, list)
            and all(isinstance(x, int | float) for x in value)
        ):
            return as_arrays(np.asarray(value))
        items = [as_arrays(item, numbers_too) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if hasattr(value, "is_floating_point"):  # a tensor, told without importing torch
        value = (value.float() if value.is_floating_point() else value).numpy(force=True)
    if not numbers_too and (value is None or type(value) in (bool, int, float, str)):
        return value
    if not isinstance(value, np.ndarray | np.generic | int | float):
        raise TypeError(f"a {type(value).__name__} is not a tensor or a number")
    array = np.asarray(value)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"an array of {array.dtype} is not numbers")
    kept = array.dtype.name in ("bool", "uint8", "int32")
    dtype = array.dtype.name if kept else {"f": "float32", "c": "complex64"}.get(array.dtype.kind)
    return np.array(array, dtype or "int64", order="C")


def stacked(values: Sequence[Any]) -> Any:
    first = values[0]
    if isinstance(first, Mapping):
        return {key: stacked([value[key] for value in values]) for key in first}
    if isinstance(first, list | tuple):
        return tuple(stacked(column) for column in zip(*values, strict=True))
    return np.stack(values)


RandomTexts = Callable[[np.random.Generator, int, bool], Arguments]
"""Makes a batch of this many tokenised random texts, unpadded if told to."""
