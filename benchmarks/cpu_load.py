"""Foreign CPU load for the benchmarks to race beside."""

import contextlib
import multiprocessing
import os
import random
import time
from collections.abc import Iterator


@contextlib.contextmanager
def cpu_load(kind: str, seed: int = 0) -> Iterator[None]:
    """idle: nothing. steady: one busy process. bursts: busy for 0.2-1.5 s, idle for 0.5-3 s."""
    if kind == "idle":
        yield
        return
    context = multiprocessing.get_context("spawn")
    process = context.Process(target=_burn, args=(kind, seed, os.getpid()), daemon=True)
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def _burn(kind: str, seed: int, parent: int) -> None:
    generator = random.Random(seed)
    while os.getppid() == parent:
        until = time.monotonic() + generator.uniform(0.2, 1.5)
        while time.monotonic() < until:
            pass
        if kind == "bursts":
            time.sleep(generator.uniform(0.5, 3.0))
