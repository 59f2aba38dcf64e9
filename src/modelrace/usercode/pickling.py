"""Pickling an object with its code, where that is the user's or ours and so won't be installed."""

import importlib.metadata
import sys
import types
from pathlib import Path
from typing import Any

import cloudpickle
import torch

from modelrace.errors import ModelraceError, one_line
from modelrace.usercode.importing import UserCode


def torch_save(value: object, file: Path, pickler: type) -> None:
    """torch.save takes its pickler from a module."""
    pickling = types.ModuleType("pickling")
    vars(pickling).update(Pickler=pickler)
    torch.save(value, file, pickling, 4)


def pickle_with_code(value: object, file: Path, with_tensors: bool = False) -> list[str]:
    """Gives the distributions that unpickling it needs."""
    codes = [finder for finder in sys.meta_path if isinstance(finder, UserCode)]
    own = {name for code in codes for name in code.module_names()} & {*sys.modules}
    for name in ("modelrace", *own):
        cloudpickle.register_pickle_by_value(sys.modules[name])
    used: set[str] = set()

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: Any) -> Any:
            if isinstance(item, types.ModuleType):
                used.add(item.__name__)
            elif isinstance(item, type | types.FunctionType):
                used.add(item.__module__ or "")
            return super().reducer_override(item)

    try:
        if with_tensors:
            torch_save(value, file, Pickler)
        else:
            with file.open("wb") as output:
                Pickler(output).dump(value)
    except OSError:
        raise
    except Exception as error:
        raise ModelraceError(f"it can't be pickled ({one_line(error)})") from error
    owners = importlib.metadata.packages_distributions()
    tops = {name.partition(".")[0] for name in used - own} - {"modelrace"}
    return sorted({"cloudpickle", *(name for top in tops for name in owners.get(top, ())[:1])})
