"""The coordinator's side of the launchers: which there are, and how long each lives."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import BinaryIO

from modelrace.runner import linux
from modelrace.runner.launcher import BRANCH
from modelrace.runner.telemetry import NO_TELEMETRY

END_TIMEOUT_S = 30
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

    @property
    def trunk(self) -> "Runtime | None":
        """The one whose launcher this one's is forked from: torch, then the model's library."""
        shared = self.imports[:-1][:2]
        return replace(self, imports=shared) if shared[:1] == ("torch",) else None

    def environ(self) -> dict[str, str]:
        variables = dict(self.variables)
        if self.packages:
            folders = (str(self.packages), os.environ.get("PYTHONPATH"))
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
        # A fixed hash seed keeps dict layouts, and so Python's overhead, alike in every process.
        return {**inherited, **NO_TELEMETRY, "PYTHONHASHSEED": "0", **variables}


class _Launcher:
    def __init__(self, runtime: Runtime, trunk: "_Launcher | None") -> None:
        self.trunk, self._process = trunk, None
        self.control, theirs = socket.socketpair()
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the process
        with theirs:
            if trunk:
                with Connection(os.dup(self.control.fileno())) as connection:
                    connection.send(runtime.preloaded)
                descriptors = [theirs.fileno(), self._output.fileno()]
                with contextlib.suppress(OSError):  # its first child reports a dead trunk
                    socket.send_fds(trunk.control, [BRANCH], descriptors)
                return
            # -P: a file in the user's folder must not shadow a library.
            boot = [runtime.python or sys.executable, "-P", "-u", _BOOT]
            self._process = subprocess.Popen(
                [*boot, str(theirs.fileno()), *runtime.preloaded],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=[theirs.fileno()],
                env=runtime.environ(),
                start_new_session=True,  # it must outlive a signal to our group, to clean up
            )

    @property
    def has_ended(self) -> bool:
        return bool(wait([self.control], 0))  # it never writes, so this is a hang-up

    def pass_on_output(self, log: BinaryIO) -> None:
        """Move what the imports printed into a child's log."""
        if self.trunk:
            self.trunk.pass_on_output(log)
        with contextlib.suppress(OSError, ValueError):  # another thread may have found it dead
            printed = os.pread(self._output.fileno(), 1 << 20, 0)
            self._output.truncate(0)
            self._output.seek(0)
            log.write(printed)

    def close(self) -> None:
        """A forked one ends by itself, and its trunk waits for it."""
        self.control.close()
        if self._process:
            try:
                self._process.wait(END_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
        self._output.close()


class _Launchers:
    """The live launchers. They last as long as anyone holds them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._live: dict[Runtime, _Launcher] = {}
        """A trunk comes before those that were forked from it, and is closed after them."""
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
                if self._frugal:
                    self._end_idle()
            try:
                yield
            finally:
                with self._lock:
                    self._children[runtime] -= 1

    def get(self, runtime: Runtime) -> _Launcher:
        with self._lock:
            return self._get(runtime)

    def _get(self, runtime: Runtime) -> _Launcher:
        if runtime in self._live and self._live[runtime].has_ended:
            self._live.pop(runtime).close()
        if runtime not in self._live:
            trunk = self._get(runtime.trunk) if runtime.trunk and not self._frugal else None
            self._live[runtime] = _Launcher(runtime, trunk)
        return self._live[runtime]

    def _end_idle(self) -> None:
        for runtime, launcher in [*self._live.items()][::-1]:
            is_trunk = any(other.trunk is launcher for other in self._live.values())
            if not (self._children[runtime] or is_trunk):
                self._live.pop(runtime).close()


launchers = _Launchers()
