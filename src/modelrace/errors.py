"""The errors that reach a user, and how they are worded."""

import difflib
import re
from collections.abc import Iterable, Sequence
from typing import Any

from modelrace.redaction import redacted

_REASON_LIMIT = 300
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


class ModelraceError(Exception):
    """A problem that can be explained in a line or two, with no traceback."""


class BadInput(ModelraceError, ValueError):
    """The request itself is wrong: a name, a file, a shape or an option."""


class OtherLayout(BadInput):
    """Data that is not of the sort that a reader takes, as opposed to faulty data of that sort."""


class StoreError(ModelraceError):
    """The store can't be read or written."""

    unsaved_rows: Sequence[dict[str, Any]] = ()
    """Results that were measured, and could not be stored."""


class RunIncomplete(ModelraceError):
    """A deployed run was stored, and has failures or regressions."""


class DamageWarning(UserWarning):
    """A file in the store can't be read, and was passed over."""


class Unsupported(ModelraceError):
    """An engine can't take this model."""


class Absent(ModelraceError):
    """This host lacks the device or the environment that a contestant needs."""


class Mismatch(ModelraceError):
    """A contestant ran and gave wrong answers."""


class ChildFailed(ModelraceError):
    """A child process crashed, hung, exited or raised something unexpected."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> BadInput:
    """The error for a misspelt name, with the nearest valid one."""
    choices = {choice.lower(): choice for choice in sorted(valid)}
    if not choices:
        return BadInput(f"Unknown {kind} '{name}'.")
    nearest = difflib.get_close_matches(name.lower(), choices, n=1, cutoff=0)[0]
    listing = f" Choose from: {', '.join(choices.values())}." if 1 < len(choices) <= 8 else ""
    return BadInput(f"Unknown {kind} '{name}'. Did you mean '{choices[nearest]}'?{listing}")


def one_line(error: BaseException) -> str:
    """An exception's message, cut down to what fits a table or a terminal line."""
    text = " ".join(_COLOUR_CODE.sub("", redacted(str(error))).split())
    if isinstance(error, ModelraceError):
        return text
    if len(text) > _REASON_LIMIT:
        text = text[: _REASON_LIMIT - 3] + "..."
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
