"""The messages between the coordinator and a child, and the child's loop that answers them."""

import pickle
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from modelrace.errors import ChildFailed, ModelraceError, one_line
from modelrace.redaction import redacted


@dataclass(frozen=True)
class Request:
    """A call of a function, or of the held object's method of this name."""

    target: Callable[..., Any] | str
    arguments: tuple[Any, ...]
    keywords: Mapping[str, Any]
    hold: bool = False


@dataclass(frozen=True)
class Reply:
    value: Any = None
    error: ModelraceError | None = None


@dataclass(frozen=True)
class Advance:
    """How far a long call has come. Each one restarts the caller's time-out."""

    label: str
    done: int
    total: int | None


_REPORT_EVERY_S = 0.25
_coordinator: Connection | None = None
_reported_at = 0.0
_scratch: Path | None = None


def report(label: str, done: int, total: int | None) -> None:
    global _reported_at
    if _coordinator and time.monotonic() - _reported_at > _REPORT_EVERY_S:
        _reported_at = time.monotonic()
        _coordinator.send(Advance(label, done, total))


def scratch() -> Path:
    """A folder of this child's own, which goes when the child does, however it ends."""
    assert _scratch, "only a child has a scratch folder"
    _scratch.mkdir(mode=0o700, exist_ok=True)
    return _scratch


def serve(connection: Connection, folder: Path) -> None:
    """Answer requests until the coordinator hangs up."""
    global _coordinator, _scratch
    _coordinator, _scratch, held = connection, folder, None
    while True:
        try:
            message = connection.recv_bytes()
        except EOFError:
            return
        try:
            request: Request = pickle.loads(message)  # which imports its target's module
            target = request.target
            function = getattr(held, target) if isinstance(target, str) else target
            value = function(*request.arguments, **request.keywords)
            if request.hold:
                held, value = value, None
            reply = Reply(value)
        except Exception as error:
            _log(traceback.format_exc())
            # Only our own errors cross: unpickling a runtime's would import that runtime.
            ours = isinstance(error, ModelraceError)
            reply = Reply(error=error if ours else ChildFailed(one_line(error)))  # type: ignore[arg-type]
        connection.send(reply)


def _log(text: str) -> None:
    try:
        sys.stderr.write(redacted(text))
    except OSError:
        return  # a full disk must not hide the error that it caused
