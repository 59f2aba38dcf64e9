"""One race at a time on a host, with none of our other work beside it.

These are flock locks, so the kernel frees them when their holder dies, however it dies.
Don't nest them: a waiting race holds the gate, and would deadlock with the inner lock.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from modelrace.errors import ModelraceError
from modelrace.progress import progress


def working() -> AbstractContextManager[None]:
    """Hold this for heavy work that isn't timed. Any number of runs may work at once."""
    return _host_lock(fcntl.LOCK_SH)


def timing() -> AbstractContextManager[None]:
    """Hold this while timing. It waits for all other work, and keeps new work out."""
    return _host_lock(fcntl.LOCK_EX)


@contextmanager
def _host_lock(mode: int) -> Iterator[None]:
    with ExitStack() as held:
        # Everyone passes the gate first, so a stream of exports can't starve a waiting race.
        with _flock("modelrace-gate.lock", fcntl.LOCK_EX):
            held.enter_context(_flock("modelrace-host.lock", mode))
        yield


@contextmanager
def _flock(name: str, mode: int) -> Iterator[None]:
    # Not TMPDIR: that differs between users and jobs who share the same cores.
    descriptor = _open(Path(os.environ.get("MODELRACE_LOCK_DIR", "/tmp")) / name)
    try:
        try:
            fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            progress.info("waiting for another modelrace run on this host")
            fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def _open(path: Path) -> int:
    try:
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            # O_CREAT is refused on another user's file in /tmp.
            return os.open(path, os.O_RDONLY)
        os.fchmod(descriptor, 0o644)
    except OSError as error:
        raise ModelraceError(
            f"Can't open the host lock {path}: {error.strerror}. "
            "Set MODELRACE_LOCK_DIR to a writable folder."
        ) from error
    return descriptor
