"""Standard output holds the result alone. Progress, warnings and errors go to standard error."""

import io
import json
import logging
import math
import os
import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from modelrace.errors import DamageWarning
from modelrace.progress import progress


class _Elapsed(logging.Formatter):
    def __init__(self) -> None:
        super().__init__()
        self._started = time.time()

    def format(self, record: logging.LogRecord) -> str:
        return f"[{record.created - self._started:4.0f} s] {record.getMessage()}"


def set_up_screen() -> None:
    """Show our progress, and keep Prefect's messages for the run's log."""
    for handler_name in ("CONSOLE", "DEBUG"):
        os.environ.setdefault(f"PREFECT_LOGGING_HANDLERS_{handler_name}_LEVEL", "CRITICAL")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a model's name may not fit the locale
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Elapsed())
    progress.handlers = [handler]
    warnings.showwarning = _show_our_warnings


def note(text: str) -> None:
    print(text, file=sys.stderr)


def print_json(rows: Sequence[Mapping[str, Any]]) -> None:
    print(json.dumps([{k: _plain(v) for k, v in row.items()} for row in rows], indent=1))


def _plain(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return None  # JSON has no word for infinity
    return value.isoformat() if isinstance(value, datetime) else value


def _show_our_warnings(message: object, category: type, *_: object, **__: object) -> None:
    if category is DamageWarning:
        note(f"warning: {message}")
