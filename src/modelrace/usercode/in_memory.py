"""Writing an object of the caller's as file.py:CALLABLE, which any child process can load.

The user's own classes and functions go with it as they are in memory. A notebook's have no file
to import, and a file may have been edited since it was imported.
"""

import itertools
import linecache
import marshal
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cloudpickle
import torch
from torch.utils.data import DataLoader, Dataset

from modelrace.digests import file_digest
from modelrace.errors import BadInput, one_line
from modelrace.spec.calls import MOST_YIELDED
from modelrace.usercode.importing import is_installed
from modelrace.usercode.pickling import torch_save

_LOADER = '''"""Loads an object that was given to modelrace.run. Its checksum is {digest}."""

import contextlib
import linecache
import os
from pathlib import Path

import torch

with contextlib.suppress(OSError):  # it may name files by relative paths
    os.chdir({workdir!a})


def load():
    file = Path(__file__).with_suffix(".pt")
    value, sources = torch.load(file, map_location="cpu", weights_only=False)
    for name, lines in sources.items():  # TorchScript compiles from source
        linecache.cache[name] = (0, None, lines, name)
    return value() if callable(value) and not isinstance(value, torch.nn.Module) else value
'''


def is_module(value: object) -> bool:
    return isinstance(value, torch.nn.Module)


def class_name(module: object) -> str:
    """Of the model itself, inside torch.compile or DataParallel."""
    module = getattr(module, "_orig_mod", module)
    return type(module.module if isinstance(module, torch.nn.DataParallel) else module).__name__


def write_loader(value: object, role: str, folder: Path) -> str:
    """Writes ROLE.pt, and the file that loads it. Gives that file's name and its callable."""
    if role == "inputs" and isinstance(value, DataLoader | Dataset):
        raise BadInput(f"Give a {type(value).__name__} as data. inputs takes example tensors.")
    if role == "inputs" and isinstance(value, Iterator):
        value = iter(list(itertools.islice(value, MOST_YIELDED)))
    pickled = folder / f"in_memory_{role}.pt"
    try:
        _save(value, pickled)
    except OSError:
        raise
    except Exception as error:
        raise BadInput(
            f"The {role} can't be sent to another process: {one_line(error)}. Remove that part of "
            "it, or build it in a function and give file.py:CALLABLE."
        ) from error
    text = _LOADER.format(digest=file_digest(pickled), workdir=str(Path.cwd()))
    pickled.with_suffix(".py").write_text(text)
    return f"{pickled.stem}.py:load"


def _save(value: object, file: Path) -> None:
    sources: dict[str, list[str]] = {}
    registered: list[types.ModuleType] = []

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            if isinstance(item, types.CodeType):
                sources[item.co_filename] = linecache.getlines(item.co_filename)
                return marshal.loads, (marshal.dumps(item),)  # cloudpickle drops the file's name
            home = _users_module(item)
            if home and home.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(home)
                registered.append(home)
            return super().reducer_override(item)

    try:
        torch_save((value, sources), file, Pickler)  # pickling the first fills the second
    finally:
        for module in registered:
            cloudpickle.unregister_pickle_by_value(module)


def _users_module(item: object) -> types.ModuleType | None:
    """The module that it is or that defines it, unless that is an installed library's."""
    is_defined = isinstance(item, type | types.FunctionType)
    home = sys.modules.get(item.__module__ or "") if is_defined else item
    if not isinstance(home, types.ModuleType) or sys.modules.get(home.__name__) is not home:
        return None
    path = Path(vars(home).get("__file__") or "")
    return home if path.suffix == ".py" and path.is_absolute() and not is_installed(path) else None
