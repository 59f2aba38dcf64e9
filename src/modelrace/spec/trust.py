"""Permission to run code that comes inside a model's files.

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
def granted(allow_pickle: bool = False, trust_remote_code: bool = False) -> Iterator[None]:
    """Only True grants, and not a text such as "no"."""
    token = _granted.set(Trust(allow_pickle is True, trust_remote_code is True))
    try:
        yield
    finally:
        _granted.reset(token)
