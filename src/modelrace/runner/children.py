"""The one way to start a child process and call into it."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, BinaryIO, ParamSpec, Self, TypeVar, cast

from modelrace.errors import ChildFailed
from modelrace.progress import advance
from modelrace.runner import linux, logs
from modelrace.runner.launcher import NUMBER
from modelrace.runner.protocol import Advance, Reply, Request
from modelrace.runner.side_by_side import LOOK_EVERY_S, end_if_abandoned, is_beside_others
from modelrace.runner.telemetry import NO_TELEMETRY

# Importing a runtime is not the model's doing, so --timeout doesn't cover it.
_START_TIMEOUT_S = 600
_END_TIMEOUT_S = 30
KILLED = "the process was killed (SIGKILL), perhaps for lack of memory"
_P = ParamSpec("_P")
_T = TypeVar("_T")
_BOOT = Path(__file__).with_name("boot.py")


@dataclass(frozen=True)
class Runtime:
    """What a child has imported before its first request. Equal runtimes share a launcher."""

    imports: tuple[str, ...]
    variables: tuple[tuple[str, str], ...] = ()
    copy: int = 0
    packages: Path | None = None
    """A folder of further packages to import from."""
    python: Path | None = None
    """The interpreter of a side environment."""
    on_device: bool = False

    @property
    def preloaded(self) -> tuple[str, ...]:
        """What the launcher imports. The child imports the rest.

        Many libraries ask torch about GPUs as they are imported. That starts the driver, which
        then fails in a forked child, even one that only asks again.
        """
        careful = "torch" in self.imports and (self.on_device or linux.has_gpu_driver())
        return ("torch",) if careful else self.imports

    def environ(self) -> dict[str, str]:
        variables = dict(self.variables)
        if self.packages:
            folders = (str(self.packages), os.environ.get("PYTHONPATH"))
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
        # A fixed hash seed keeps dict layouts, and so Python's overhead, alike in every process.
        return {**inherited, **NO_TELEMETRY, "PYTHONHASHSEED": "0", **variables}


class _Launcher:
    def __init__(self, runtime: Runtime) -> None:
        self.control, theirs = socket.socketpair()
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        with theirs:
            # -P: a file in the user's folder must not shadow a library.
            boot = [runtime.python or sys.executable, "-P", "-u", _BOOT]
            self.process = subprocess.Popen(
                [*boot, str(theirs.fileno()), *runtime.preloaded],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=[theirs.fileno()],
                env=runtime.environ(),
                start_new_session=True,  # it must outlive a signal to our group, to clean up
            )

    def pass_on_output(self, log: BinaryIO) -> None:
        """Move what the imports printed into a child's log."""
        with contextlib.suppress(OSError, ValueError):  # another thread may have found it dead
            printed = os.pread(self._output.fileno(), 1 << 20, 0)
            self._output.truncate(0)
            self._output.seek(0)
            log.write(printed)

    def close(self) -> None:
        self.control.close()
        try:
            self.process.wait(_END_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self._output.close()


class _Launchers:
    """The live launchers. They last as long as anyone holds them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._live: dict[Runtime, _Launcher] = {}
        self._children: Counter[Runtime] = Counter()
        self._frugal = 0

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Keep launchers between children, so that each runtime is imported only once."""
        with self._lock:
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                while not self._holders and self._live:
                    self._live.popitem()[1].close()

    @contextlib.contextmanager
    def frugal(self, wanted: bool) -> Iterator[None]:
        """Meanwhile, starting a child ends the launchers that have none. Each takes 400 MB."""
        with self._lock:
            self._frugal += wanted
        try:
            yield
        finally:
            with self._lock:
                self._frugal -= wanted

    @contextlib.contextmanager
    def used(self, runtime: Runtime) -> Iterator[None]:
        """For as long as one child lives."""
        with self.held():
            with self._lock:
                self._children[runtime] += 1
                for idle in [r for r in self._live if self._frugal and not self._children[r]]:
                    self._live.pop(idle).close()
            try:
                yield
            finally:
                with self._lock:
                    self._children[runtime] -= 1

    def get(self, runtime: Runtime) -> _Launcher:
        with self._lock:
            if runtime in self._live and self._live[runtime].process.poll() is not None:
                self._live.pop(runtime).close()
            if runtime not in self._live:
                self._live[runtime] = _Launcher(runtime)
            return self._live[runtime]


launchers = _Launchers()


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
                socket.send_fds(launcher.control, [b"+"], descriptors)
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
        self._lifeline.settimeout(_END_TIMEOUT_S)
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
