"""How other commands find the server of `modelrace up`, and its auth string."""

import contextlib
import fcntl
import os
import secrets
import time
from collections.abc import Iterator
from pathlib import Path

from prefect.settings import get_current_settings

from modelrace.errors import ModelraceError

_TRIES = 5


def auth_file() -> Path:
    return get_current_settings().home / "modelrace-auth"


def auth_string() -> str:
    """Made once, so that a browser and other workers stay signed in across restarts."""
    file = auth_file()
    file.parent.mkdir(parents=True, exist_ok=True)
    with open(file, "a+", opener=lambda path, flags: os.open(path, flags, 0o600)) as opened:
        os.fchmod(opened.fileno(), 0o600)
        opened.seek(0)
        if not (text := opened.read().strip()):
            opened.write((text := new_auth_string()) + "\n")
    return text


def new_auth_string() -> str:
    return f"modelrace:{secrets.token_urlsafe(24)}"


def address() -> str | None:
    """Its API's, if it is up. A lock says so, since a file would outlive a kill."""
    with contextlib.suppress(OSError), _marker().open() as marker:
        try:
            fcntl.flock(marker, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return marker.read() or None
    return None


@contextlib.contextmanager
def claimed() -> Iterator[Path]:
    """Hold this while the server is up, and write its address to the file once it answers."""
    _marker().parent.mkdir(parents=True, exist_ok=True)
    with _marker().open("a") as marker:
        for _ in range(_TRIES):  # `address` holds it for a moment too
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(marker, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.1)
        else:
            where = (address() or "").removesuffix("/api") or "a server that is starting"
            raise ModelraceError(f"modelrace is up already: {where}.")
        marker.truncate(0)
        yield _marker()


def _marker() -> Path:
    return get_current_settings().home / "modelrace-up"
