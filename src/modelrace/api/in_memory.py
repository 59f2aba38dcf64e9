"""Turning a model, inputs and data that are in memory into files in the store."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modelrace.environments.installed import git_commit
from modelrace.errors import BadInput
from modelrace.models.arguments import as_arrays
from modelrace.store import copies
from modelrace.store.files import writing
from modelrace.store.layout import Store
from modelrace.suite.spec import Suite

_MAY_BE_OBJECTS = ("inputs", "data", "calibration")


def label_of(target: object) -> str:
    if isinstance(target, Suite):
        return target.label
    if isinstance(target, str | os.PathLike):
        return str(target)
    from modelrace.usercode import in_memory

    if not in_memory.is_module(target):
        kind = f"the class {target.__name__}" if isinstance(target, type) else None
        raise BadInput(
            "Give an instance of nn.Module, a suite, or a target such as model.py:Net, not "
            f"{kind or f'an object of type {type(target).__name__}'}."
        )
    return in_memory.class_name(target)


def as_files(
    target: Any, options: Mapping[str, Any], store: Store
) -> tuple[str | Path | Suite, dict[str, Any]]:
    """The same request, with file.py:CALLABLE in place of each object."""
    if options.get("data") is not None and (shapes := _shapes_of(options.get("inputs"))):
        options = {"input_shape": shapes, **options, "inputs": None}  # the data gives the values
    objects = {key: options[key] for key in _MAY_BE_OBJECTS if _is_object(options.get(key))}
    options = {**options, **{key: _stored(value, key, store) for key, value in objects.items()}}
    if isinstance(target, Suite) or not _is_object(target):
        return target, options
    options["name"] = options.get("name") or label_of(target)
    return _stored(target, "model", store), options


def _is_object(value: object) -> bool:
    return not isinstance(value, str | os.PathLike | None)


def _shapes_of(inputs: Any) -> list[str]:
    """As --input-shape takes them. Empty unless they are plain tensors or arrays."""
    if isinstance(inputs, Mapping):
        named = [(f"{name}=", array) for name, array in inputs.items()]
    else:
        named = [("", each) for each in (inputs if isinstance(inputs, tuple | list) else [inputs])]
    if not all(hasattr(array, "dtype") and array.ndim for _, array in named):
        return []
    arrays = [(name, as_arrays(array)) for name, array in named]
    return [f"{name}{','.join(map(str, array.shape))}:{array.dtype}" for name, array in arrays]


def _stored(value: Any, role: str, store: Store) -> str:
    store.create()
    with store.scratch() as folder:
        with writing(store.root):
            name = _write(value, role, folder)
        origin = copies.Origin(git_commit(Path.cwd()))
        return str(copies.keep(store, [*folder.iterdir()], folder, role, origin) / name)


def _write(value: Any, role: str, folder: Path) -> str:
    pandas = sys.modules.get("pandas")
    if role != "inputs" and pandas and isinstance(value, pandas.DataFrame):
        value.to_parquet(folder / "table.parquet", index=False)
        return "table.parquet"
    from modelrace.usercode.in_memory import write_loader

    return write_loader(value, role, folder)
