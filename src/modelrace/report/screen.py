"""Progress lines and bars on standard error, in a terminal or under a notebook's cell."""

import contextlib
import logging
import os
import shutil
import sys
import time

from modelrace.progress import bars, progress

_BAR_WIDTH = 24
_PIPED_BAR_EVERY_S = 10


class _Screen(logging.Handler):
    """Progress lines. A bar is redrawn in place on a terminal, and printed now and then if not."""

    def __init__(self) -> None:
        super().__init__()
        self._started = self._printed = time.time()

    def emit(self, record: logging.LogRecord) -> None:
        line = f"[{record.created - self._started:4.0f} s] {record.getMessage()}"
        with contextlib.suppress(OSError, ValueError):  # a closed pipe must not end a race
            terminal = sys.stderr.isatty()
            if record.name != bars.name:
                text = line + "\n"
            elif terminal:
                width = shutil.get_terminal_size().columns - 1
                text = f"{line} {_bar(record.done, record.total)}"[:width] + "\r"  # type: ignore[attr-defined]
            elif record.created - self._printed > _PIPED_BAR_EVERY_S:
                text = f"{line} {_bar(record.done, record.total)}\n"  # type: ignore[attr-defined]
            else:
                return
            self._printed = record.created
            sys.stderr.write(erase_line() + text)
            sys.stderr.flush()


def _bar(done: int, total: int | None) -> str:
    if not total:
        return f"{done:,}"
    return f"[{'#' * (_BAR_WIDTH * done // total):.<{_BAR_WIDTH}}] {done:,} of {total:,}"


def erase_line() -> str:
    return "\x1b[K" if sys.stderr.isatty() else ""


def show_progress() -> None:
    """Its clock starts now. Prefect's own messages are kept for the run's log."""
    for handler_name in ("CONSOLE", "DEBUG"):
        os.environ.setdefault(f"PREFECT_LOGGING_HANDLERS_{handler_name}_LEVEL", "CRITICAL")
    screen = _Screen()
    progress.handlers, bars.handlers = [screen], [screen]
