"""Records as JSON that any host can read: no pickle, and paths into the store start at its root."""

import dataclasses
import pkgutil
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.errors import BadInput, ModelraceError
from modelrace.suite import trust
from modelrace.suite.spec import Suite

ROOT = "<the store>/"


def encode(value: Any, root: Path) -> Any:
    """Anything but a plain value becomes [KIND, CONTENT]."""
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float():
            return value
        case str():
            return value.replace(f"{root}/", ROOT)
        case Path():
            return ["path", encode(str(value), root)]
        case datetime():
            return ["time", value.isoformat()]
        case list() | tuple():
            kind = "list" if isinstance(value, list) else "tuple"
            return [kind, [encode(item, root) for item in value]]
        case Mapping():
            return ["dict", encode(list(value.items()), root)]
        case Suite():
            return ["suite", encode(value.model_dump(exclude_none=True), root)]
    record = type(value)
    if not (dataclasses.is_dataclass(record) and record.__module__.startswith("modelrace.")):
        raise BadInput(
            f"The model's inputs hold a {record.__name__}, which can't be sent to another host. "
            "Use tensors, numbers and text."
        )
    fields = {f.name: encode(getattr(value, f.name), root) for f in dataclasses.fields(record)}
    return [f"{record.__module__}:{record.__name__}", fields]


def decode(value: Any, root: Path) -> Any:
    match value:
        case str():
            return value.replace(ROOT, f"{root}/")
        case ["path", text]:
            return Path(decode(text, root))
        case ["time", text]:
            return datetime.fromisoformat(text)
        case ["list" | "tuple" as kind, items]:
            return (list if kind == "list" else tuple)(decode(item, root) for item in items)
        case ["dict", items]:
            return dict(decode(items, root))
        case ["suite", settings]:
            keys = decode(settings, root)
            # Unchecked, since these may name an engine that only other hosts have.
            named = {key: keys.pop(key, None) for key in ("engines", "device", "pools")}
            return Suite.model_validate(keys).model_copy(update=named)
        case [str(name), fields]:
            ours = name.startswith("modelrace.") and "__main__" not in name
            record: Any = pkgutil.resolve_name(name) if ours else None
            if not isinstance(record, type) or not dataclasses.is_dataclass(record):
                raise ModelraceError(f"{name} is no record of modelrace's")
            if record is trust.Trust:
                return trust.current()  # each host has its own
            return record(**{key: decode(item, root) for key, item in fields.items()})
    return value
