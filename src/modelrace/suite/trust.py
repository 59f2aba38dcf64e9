"""Leave to run code that comes inside a model's files.

It is no part of a suite, so neither a suite file nor a flow's parameters can give it. Only the
caller in this process can.
"""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass

KEYS = ("allow_pickle", "trust_remote_code")


@dataclass(frozen=True)
class Trust:
    allow_pickle: bool = False
    trust_remote_code: bool = False


_granted: ContextVar[Trust] = ContextVar("trust")


def current() -> Trust:
    return _granted.get(Trust())


@contextlib.contextmanager
def granted(trust: Trust) -> Iterator[None]:
    token = _granted.set(trust)
    try:
        yield
    finally:
        _granted.reset(token)
