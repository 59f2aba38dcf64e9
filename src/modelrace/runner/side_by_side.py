"""Waiting for several children at once, each from a thread that Ctrl-C can end."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from typing import TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")
_ABANDONED: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
LOOK_EVERY_S = 0.1


def side_by_side(work: Callable[[_T], _R], items: Sequence[_T], slots: int) -> list[_R]:
    """In the items' order. An error in one, or a signal, ends them all."""
    if min(slots, len(items)) < 2:
        return [work(item) for item in items]
    abandoned = threading.Event()

    def run(item: _T) -> _R:
        _ABANDONED.set(abandoned)
        end_if_abandoned()
        return work(item)

    with ThreadPoolExecutor(slots) as pool:
        try:
            futures = [pool.submit(copy_context().run, run, item) for item in items]
            for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                future.result()
            return [future.result() for future in futures]
        finally:
            abandoned.set()


def is_beside_others() -> bool:
    """If so, no signal reaches this thread, so its waits must call `end_if_abandoned`."""
    return _ABANDONED.get() is not None


def end_if_abandoned() -> None:
    if (abandoned := _ABANDONED.get()) and abandoned.is_set():
        raise KeyboardInterrupt
