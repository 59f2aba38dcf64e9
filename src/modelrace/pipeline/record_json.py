"""Typed records as JSON that any host can read: plain fields, and paths from the store's root."""

import functools
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pydantic
from pydantic_core import PydanticSerializationError

from modelrace.errors import BadInput, one_line
from modelrace.redaction import map_strings
from modelrace.store.layout import with_root

ROOT = "<the store>/"
_T = TypeVar("_T")


def to_json(record: object, root: Path) -> Any:
    try:
        (data,) = _adapter(cast(type, type(record))).dump_python(
            (record,), mode="json", warnings=False, fallback=_number
        )
    except (PydanticSerializationError, TypeError) as error:
        raise BadInput(
            f"The model's inputs can't be sent to another host ({one_line(error)}). Use tensors, "
            "numbers and text."
        ) from error
    return map_strings(data, lambda text: with_root(text, f"{root}/", ROOT))


def from_json(kind: type[_T], data: Any, root: Path) -> _T:
    """Validated against the record's annotations, so it can make nothing but their types."""
    local = map_strings(data, lambda text: with_root(text, ROOT, f"{root}/"))
    return cast(_T, _adapter(cast(type, kind)).validate_python([local])[0])


@functools.cache
def _adapter(kind: Any) -> pydantic.TypeAdapter[Any]:
    # In a tuple, since pydantic takes no config for a bare dataclass.
    config = pydantic.ConfigDict(ser_json_inf_nan="constants")
    return pydantic.TypeAdapter(tuple[kind], config=config)


def _number(value: object) -> object:
    if not isinstance(value, np.generic):
        raise TypeError(f"they hold a {type(value).__name__}")
    return value.item()
