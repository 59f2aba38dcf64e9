"""Keeping a mapped file of weights out of a process's memory while something copies it."""

import contextlib
import mmap
import threading
from collections.abc import Iterator

_EVERY_S = 0.1


@contextlib.contextmanager
def releasing_pages(mapping: mmap.mmap) -> Iterator[None]:
    """Any page that is needed again comes back from the file, so nothing may write to it."""
    done = threading.Event()

    def release() -> None:
        while not done.wait(_EVERY_S):
            mapping.madvise(mmap.MADV_DONTNEED)
        mapping.madvise(mmap.MADV_DONTNEED)

    (thread := threading.Thread(target=release, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
