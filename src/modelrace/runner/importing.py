"""Importing large libraries quickly."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def without_full_collections() -> Iterator[None]:
    """They take a quarter of the time of importing torch or Prefect, and find almost nothing."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, 10**6)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)
