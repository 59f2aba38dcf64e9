"""Finding a branch that is taken through an exception, which every kind of export freezes.

`try: cholesky(x)` with a fallback in `except` depends on the input's values, though no value
ever reaches Python. Linear algebra is where operators raise for values and not for shapes.
"""

import ast
import linecache
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_TORCH_FOLDER = Path(torch.__file__).parent
_MAY_RAISE = ("linalg_", "cholesky", "inverse", "svd")


class _Watch(TorchFunctionMode):
    guarded_at: str | None = None

    def __torch_function__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        name = getattr(func, "__name__", "")
        if name.startswith(_MAY_RAISE) and not name.endswith(("_ex", "norm")):
            self.guarded_at = self.guarded_at or _enclosing_try()
        return func(*args, **(kwargs or {}))


def find_fallback(run_model: Callable[[], object]) -> str | None:
    """Where the model catches the errors of a linear algebra operator, if it does."""
    watch = _Watch()
    with torch.no_grad(), watch:
        run_model()
    return watch.guarded_at


def _enclosing_try() -> str | None:
    for frame in reversed(traceback.extract_stack()):
        if frame.name == find_fallback.__name__:
            break
        if Path(frame.filename).is_relative_to(_TORCH_FOLDER) or frame.lineno is None:
            continue
        tree = ast.parse("".join(linecache.getlines(frame.filename)))
        blocks = (node for node in ast.walk(tree) if isinstance(node, ast.Try) and node.handlers)
        if any(block.lineno <= frame.lineno < block.handlers[0].lineno for block in blocks):
            return f"{Path(frame.filename).name}, line {frame.lineno}"
    return None
