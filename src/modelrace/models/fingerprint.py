"""What shapes a model besides its code and its state dict.

A factory may read a setting from anywhere: a file, a variable, the network. Wherever it came
from, it ends up in a module's attributes, a buffer or a global, or it shows in the answers.
"""

import argparse
import dataclasses
import enum
import hashlib
import sys
import types
from collections.abc import Container, Mapping

import numpy as np
import torch
from torch import nn

from modelrace.digests import key_of
from modelrace.models.adapter import output_arrays
from modelrace.spec.arrays import Arrays
from modelrace.usercode.importing import UserCode

_DEPTH = 6


def settings_digest(model: nn.Module, code: UserCode, answers: Arrays) -> str:
    own = code.module_names()
    modules = [
        (name, type(module).__qualname__, _described(_without(vars(module), "_parameters"), own))
        for name, module in model.named_modules()
    ]
    files = {
        name: _described(_without(vars(sys.modules[name]), "__"), own)
        for name in own
        if name in sys.modules
    }
    return key_of([modules, files, _described(answers, own)])


def _without(attributes: Mapping[str, object], prefix: str) -> dict[str, object]:
    return {name: value for name, value in attributes.items() if not name.startswith(prefix)}


def _described(value: object, own: Container[str], depth: int = _DEPTH) -> object:
    """A value as JSON that is the same in every process: no addresses, and no order of a set."""
    if isinstance(value, bool | int | float | str | bytes | np.generic | enum.Enum | torch.dtype):
        return repr(value)
    if isinstance(value, torch.Tensor) and not (value.is_meta or nn.parameter.is_lazy(value)):
        (value,) = output_arrays(value.to_dense())
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return [
            str(value.dtype),
            value.shape,
            hashlib.sha256(np.asarray(value).tobytes()).hexdigest(),
        ]
    if isinstance(value, types.FunctionType | types.BuiltinFunctionType | type):
        return value.__qualname__
    if depth == 0 or isinstance(value, nn.Module):
        return type(value).__qualname__
    if isinstance(value, Mapping):
        value = list(value.items())
    elif _holds_settings(value, own):
        value = list(vars(value).items())
    if isinstance(value, list | tuple):
        return [_described(item, own, depth - 1) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(str(_described(item, own, depth - 1)) for item in value)
    return type(value).__qualname__


def _holds_settings(value: object, own: Container[str]) -> bool:
    kind = type(value)
    return hasattr(value, "__dict__") and (
        kind.__module__ in own
        or kind.__name__.endswith("Config")
        or dataclasses.is_dataclass(value)
        or isinstance(value, argparse.Namespace | types.SimpleNamespace)
    )
