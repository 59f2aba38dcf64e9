"""The line of the model's code that a module or an operator comes from."""

import inspect
import os
from pathlib import Path

import torch
from torch import nn

_OURS = Path(__file__).parents[1]
_TORCH, _BUILT_IN_MODELS = Path(torch.__file__).parent, _OURS / "models" / "sources"


def calling_line() -> str | None:
    """The innermost running line of the model's code, below the ModuleCall that started it."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_qualname != "ModuleCall.forward":
        if _is_the_models(frame.f_code.co_filename):
            return f"{frame.f_code.co_filename}:{frame.f_lineno}"
        frame = frame.f_back
    return None


def source_of(module: nn.Module, called_at: str | None) -> str | None:
    """Its forward method. For one of torch's own layers, the line that calls it, if any does."""
    code = getattr(inspect.unwrap(module.forward), "__code__", None)
    if code is None or (called_at and not _is_the_models(code.co_filename)):
        return called_at
    return f"{code.co_filename}:{code.co_firstlineno}"


def _is_the_models(file: str) -> bool:
    def is_in(folder: Path) -> bool:
        return file.startswith(f"{folder}{os.sep}")

    return is_in(_BUILT_IN_MODELS) or not (is_in(_OURS) or is_in(_TORCH))
