"""Keeping a log short, however much a model prints."""

import contextlib
import os
from pathlib import Path

MOST_BYTES = 4 << 20
KEPT_BYTES = 1 << 20


def shorten(log: Path) -> None:
    """Keep whole lines from its start and its end. In place, since children append to it."""
    with contextlib.suppress(OSError):  # results matter more
        if log.stat().st_size <= MOST_BYTES:
            return
        with log.open("r+b") as file:
            start = file.read(KEPT_BYTES).rfind(b"\n") + 1
            file.seek(-KEPT_BYTES, os.SEEK_END)
            end = file.read(KEPT_BYTES).partition(b"\n")[2]
            file.seek(start)
            file.write(b"[lines are left out here: a log keeps its first and last MiB]\n" + end)
            file.truncate()
