"""One race at a time on a host, with none of our other work beside it.

These are flock locks, so the kernel frees them when their holder dies, however it dies.
Don't nest them: a waiting race holds the gate, and would deadlock with the inner lock.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from modelrace.errors import ModelraceError
from modelrace.progress import progress
from modelrace.runner.side_by_side import LOOK_EVERY_S, end_if_abandoned, is_beside_others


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
        _acquire(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


def _acquire(descriptor: int, mode: int) -> None:
    tries = 0
    while True:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
        if tries == (2 if is_beside_others() else 0):  # a sibling may only be passing the gate
            progress.info("waiting for another modelrace run on this host")
        if not is_beside_others():
            return fcntl.flock(descriptor, mode)
        time.sleep(LOOK_EVERY_S)
        end_if_abandoned()
        tries += 1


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
