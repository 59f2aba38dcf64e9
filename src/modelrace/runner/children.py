"""The one way to start a child process and call into it."""

import contextlib
import os
import signal
import socket
import time
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar, cast

from modelrace.errors import ChildFailed
from modelrace.progress import advance
from modelrace.runner import logs
from modelrace.runner.launcher import CHILD, NUMBER
from modelrace.runner.launchers import END_TIMEOUT_S, Runtime, launchers
from modelrace.runner.protocol import Advance, Reply, Request
from modelrace.runner.side_by_side import LOOK_EVERY_S, end_if_abandoned, is_beside_others

# Importing a runtime is not the model's doing, so --timeout doesn't cover it.
_START_TIMEOUT_S = 600
KILLED = "the process was killed (SIGKILL), perhaps for lack of memory"
_P = ParamSpec("_P")
_T = TypeVar("_T")


class Child:
    """A fresh process. It ends, with all that it started, on leaving the `with` block.

    What it prints goes to `log`. A crash, an exit or silence for `timeout_s` is ChildFailed.
    """

    def __init__(self, runtime: Runtime, log: Path, timeout_s: float) -> None:
        self._timeout_s, self._log = timeout_s, log
        self._ending: str | None = None
        with contextlib.ExitStack() as stack:
            stack.enter_context(launchers.used(runtime))
            self._start(runtime, log, stack)
            self._resources = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, job: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """Run a function in the child. It is pickled by name, and its arguments by value."""
        return cast(_T, self._ask(Request(job, args, kwargs)))

    def hold(self, make: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """Make an object in the child and keep it there. Gives a proxy for calling its methods."""
        self._ask(Request(make, args, kwargs, hold=True))
        return cast(_T, _Proxy(self._ask))

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def close(self) -> None:
        with self._resources:
            self._end()

    def _start(self, runtime: Runtime, log: Path, stack: contextlib.ExitStack) -> None:
        launcher = launchers.get(runtime)
        self._lifeline, their_lifeline = socket.socketpair()
        stack.enter_context(self._lifeline)
        talk, their_talk = socket.socketpair()
        self._connection = stack.enter_context(Connection(talk.detach()))
        with log.open("ab", buffering=0) as output:
            with their_lifeline, their_talk, contextlib.suppress(OSError):
                descriptors = [their_lifeline.fileno(), their_talk.fileno(), output.fileno()]
                socket.send_fds(launcher.control, [CHILD], descriptors)
            has_started = _has_input(self._lifeline, _START_TIMEOUT_S)
            pid = self._read_number() if has_started else None
            launcher.pass_on_output(output)
        if pid is None:
            raise ChildFailed(f"the process died or hung importing {', '.join(runtime.imports)}")
        self.pid = pid
        with contextlib.suppress(OSError):  # the first request reports a child that is dead
            self._connection.send((Path.cwd(), runtime.environ(), runtime.imports))

    def _ask(self, request: Request) -> Any:
        try:
            self._connection.send(request)
            reply = self._receive()
            while isinstance(reply, Advance):
                advance(reply.label, reply.done, reply.total)
                reply = self._receive()
        except (EOFError, OSError):
            raise ChildFailed(self._end()) from None
        if reply.error is not None:
            raise reply.error
        return reply.value

    def _receive(self) -> Reply | Advance:
        if not _has_input(self._connection, self._timeout_s):
            self._end()
            raise ChildFailed(f"timed out after {self._timeout_s:g} s (see --timeout)")
        message: Reply | Advance = self._connection.recv()
        logs.shorten(self._log)
        return message

    def _signal(self, number: signal.Signals) -> None:
        if self._ending is None:  # until it is reaped, its id can't have been reused
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)

    def _end(self) -> str:
        """Have the launcher kill and reap the child, and say how it ended."""
        if self._ending is None:
            with contextlib.suppress(OSError):
                self._lifeline.shutdown(socket.SHUT_WR)
            code = self._read_number()
            if code is None:
                self._signal(signal.SIGKILL)  # the launcher is gone, so the group is ours to end
            self._ending = _describe_exit(code)
            logs.shorten(self._log)
        return self._ending

    def _read_number(self) -> int | None:
        self._lifeline.settimeout(END_TIMEOUT_S)
        try:
            data = self._lifeline.recv(NUMBER.size)
        except OSError:
            return None
        return int(NUMBER.unpack(data)[0]) if len(data) == NUMBER.size else None


class _Proxy:
    def __init__(self, ask: Callable[[Request], Any]) -> None:
        self._ask = ask

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *args, **kwargs: self._ask(Request(method, args, kwargs))


def _has_input(source: Connection | socket.socket, timeout_s: float) -> bool:
    if not is_beside_others():  # so that nothing wakes during a timed turn
        return bool(wait([source], timeout_s))
    deadline = time.monotonic() + timeout_s
    while not (ready := wait([source], LOOK_EVERY_S)) and time.monotonic() < deadline:
        end_if_abandoned()
    return bool(ready)


def _describe_exit(code: int | None) -> str:
    if code is None:
        return "the process was killed together with its launcher"
    if code >= 0:
        return f"the process exited with code {code}"
    if code == -signal.SIGKILL:
        return KILLED
    names = {number.value: number.name for number in signal.Signals}
    return f"the process crashed with {names.get(-code, f'signal {-code}')}"
