"""Reading a checkpoint without running any code that is in it, unless that was allowed."""

import json
import pickle
import sys
import types
import zipfile
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import _weights_only_unpickler as safe_unpickler

from modelrace.errors import BadInput, one_line
from modelrace.models.checkpoints.shards import files_of, is_safetensors

SETTINGS = "modelrace"
"""Under this name, trained weights carry what it takes to use them."""

# Pickles rebuild these libraries' values by a call. A call of anything else is code.
_VALUE_MODULES = (
    *("numpy", "pathlib", "collections", "datetime", "decimal", "fractions", "uuid", "typing"),
    *("argparse", "types", "omegaconf", "easydict", "yacs", "ml_collections", "transformers"),
    *("accelerate", "lightning", "lightning_fabric", "pytorch_lightning", "functools", "copyreg"),
)
_VALUE_BUILTINS = ("dict", "list", "tuple", "frozenset", "range", "slice", "bytes", "object")


@dataclass(frozen=True)
class Checkpoint:
    name: str
    content: Any
    settings: dict[str, Any]


class _RunsCode(Exception):
    pass


class _StandIn:
    """Takes the place of an object that was saved beside the weights, and does nothing."""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        if isinstance(state, dict) and state.get("_parameters"):
            raise _RunsCode("a whole pickled model")


def read_checkpoint(path: Path, allow_pickle: bool) -> Checkpoint:
    first, *others = (_read_file(file, allow_pickle) for file in files_of(path))
    if not others:
        return first
    content: dict[str, Any] = {}
    for shard in (first, *others):
        if not isinstance(shard.content, dict) or content.keys() & shard.content.keys():
            raise BadInput(f"{shard.name} is not a shard with tensors of its own.")
        content |= shard.content
    return Checkpoint(path.name, content, first.settings)


def _read_file(path: Path, allow_pickle: bool) -> Checkpoint:
    try:
        if is_safetensors(path):
            with safe_open(path, "pt") as saved:  # type: ignore[no-untyped-call,unused-ignore]
                content = {key: saved.get_tensor(key) for key in saved.keys()}  # noqa: SIM118
                settings = (saved.metadata() or {}).get(SETTINGS)
        else:
            with path.open("rb") as file:
                zipped = file.read(2) == b"PK"
            content = _unpickle(path, zipped, allow_pickle)
            settings = getattr(content, SETTINGS, None)
        return Checkpoint(path.name, content, json.loads(settings or "{}"))
    except BadInput:
        raise
    except Exception as error:
        raise BadInput(f"{path.name} is damaged or cut short: {one_line(error)}") from error


def _unpickle(path: Path, zipped: bool, allow_pickle: bool) -> Any:
    if zipped:
        with zipfile.ZipFile(path) as archive:
            if any(name.endswith("/constants.pkl") for name in archive.namelist()):
                raise BadInput(f"{path.name} is a TorchScript export. Give it as --artifact.")
            if any(name.endswith("/archive_format") for name in archive.namelist()):
                raise BadInput(
                    f"{path.name} is a torch.export program, and not weights. Race it as "
                    f"the target: modelrace run {path.name}."
                )
    try:
        return _load_safely(path, zipped)
    except _RunsCode as error:
        if not allow_pickle:
            raise BadInput(
                f"{path.name} holds {error}, and loading that could run any code. If you trust "
                "the file, add --allow-pickle."
            ) from error
    lenient = types.ModuleType("pickle")
    vars(lenient).update(vars(pickle), Unpickler=_Lenient)
    return torch.load(path, "cpu", pickle_module=lenient, weights_only=False)


def _load_safely(path: Path, zipped: bool) -> Any:
    """torch's safe loader, with a stand-in for each class that it would refuse."""
    try:
        names = _globals_in(path, zipped) - safe_unpickler._get_allowed_globals().keys()
    except pickle.UnpicklingError as error:
        raise _RunsCode("a kind of pickle that the safe loader can't read") from error
    problem: Exception | None = None
    # The safe loader sets any state on our class, but items only in a real dict.
    for as_dict in (False, True):
        stand_ins = [(_stand_in(name, as_dict), name) for name in names]
        try:
            with torch.serialization.safe_globals(stand_ins):  # type: ignore[arg-type]
                return torch.load(path, "cpu", weights_only=True, mmap=zipped)
        except (pickle.UnpicklingError, TypeError, ValueError) as error:
            problem = error
    if not names and problem:
        raise problem
    raise _RunsCode(f"Python objects ({', '.join(sorted(names)[:3])})") from problem


def _globals_in(path: Path, zipped: bool) -> set[str]:
    if zipped:
        return set(torch.serialization.get_unsafe_globals_in_checkpoint(path))
    with path.open("rb") as file:
        # The old format starts with three pickles about itself.
        found = [safe_unpickler.get_globals_in_pkl(file) for _ in range(4)]
    return {name for names in found for name in names}


def _stand_in(name: str, as_dict: bool) -> Any:
    module, _, last = name.rpartition(".")
    if module == "collections" and last == "defaultdict":
        return lambda *_: {}
    if module == "collections" and last == "deque":
        return lambda *_: []
    if module.startswith("torch.nn.modules."):
        return _StandIn
    if module.partition(".")[0] in _VALUE_MODULES or (
        module == "builtins" and last in _VALUE_BUILTINS
    ):
        # numpy's values have states that only our class takes.
        if as_dict and not module.startswith("numpy"):
            return type(last, (), {"__new__": lambda *_: OrderedDict()})
        return _StandIn

    def refuse(*_: object) -> None:
        # A member of an enum is saved as a call of its class.
        if not last[:1].isupper() or module.partition(".")[0] in sys.stdlib_module_names:
            raise _RunsCode(f"a call of {name}")

    # An instance is restored without __init__, so only a call gets there.
    members: dict[str, Any] = {"__init__": refuse}
    if as_dict:
        members["__new__"] = lambda cls, *args: object.__new__(cls) if args else OrderedDict()
    return type(last, (_StandIn,), members)


class _Lenient(pickle.Unpickler):
    """A class from the training script, which was __main__ then, can't be imported now."""

    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except (ImportError, AttributeError):
            return type(name, (_Absent,), {})


class _Absent(dict[Any, Any]):
    """Keeps an object's attributes, which for a module include its weights."""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        if isinstance(state, dict):
            vars(self).update(state)
