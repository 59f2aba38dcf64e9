"""Standard output holds the result alone. Progress, warnings and errors go to standard error."""

import io
import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from modelrace.errors import DamageWarning
from modelrace.report.formats import as_json
from modelrace.report.screen import erase_line, show_progress


def set_up_screen() -> None:
    show_progress()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a model's name may not fit the locale
    warnings.showwarning = _show_our_warnings


def note(text: str) -> None:
    print(erase_line() + text, file=sys.stderr)


def print_json(rows: Sequence[Mapping[str, Any]]) -> None:
    print(as_json(rows))


def _show_our_warnings(message: object, category: type, *_: object, **__: object) -> None:
    if category is DamageWarning:
        note(f"warning: {message}")
