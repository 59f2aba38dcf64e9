"""A process that imports a runtime once, then forks children on request.

It runs no model, so each child starts with no thread pool, cache or allocation of another's.
It also cleans up after them: when the coordinator's end of a socket closes, for whatever
reason, it kills the process groups that depended on it.

It also forks other launchers, its branches, which import only what it lacks.
"""

import contextlib
import faulthandler
import gc
import importlib
import os
import resource
import secrets
import select
import shutil
import signal
import socket
import struct
import sys
import tempfile
import threading
import traceback
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

from modelrace.runner import linux, protocol
from modelrace.runner.importing import without_full_collections

NUMBER = struct.Struct("q")
CHILD, BRANCH = b"+", b"/"
# With what it imports, this is most of our code that any child runs.
_OURS = "modelrace.jobs.contestant"


def main(control: socket.socket, modules: list[str]) -> None:
    _import_unless_abandoned(control, [*modules, _OURS])
    gc.collect()
    gc.freeze()  # or each child's first full collection would copy every page that it shares
    resident = linux.resident_file_ranges()
    children: dict[socket.socket, tuple[int, Path]] = {}
    branches: list[int] = []
    try:
        while True:
            for ready in select.select([control, *children], [], [])[0]:
                if ready is not control:
                    _send(ready, _end(*children.pop(ready)))
                    ready.close()
                    continue
                message, descriptors, _, _ = socket.recv_fds(control, 1, 3)
                if not message:
                    return
                if message == BRANCH:
                    if (pid := _fork()) == 0:
                        for inherited in (control, *children):
                            inherited.close()
                        _be_branch(descriptors[0], descriptors[1], resident)
                    branches = [pid, *(b for b in branches if not os.waitpid(b, os.WNOHANG)[0])]
                    for descriptor in descriptors:
                        os.close(descriptor)
                    continue
                lifeline = socket.socket(fileno=descriptors[0])
                talk, log = descriptors[1:]
                scratch = Path(tempfile.gettempdir(), f"modelrace-child-{secrets.token_hex(8)}")
                pid = _fork()
                if pid == 0:
                    for inherited in (control, lifeline, *children):
                        inherited.close()
                    _be_child(talk, log, resident, scratch)
                children[lifeline] = pid, scratch
                os.close(talk)
                os.close(log)
                _send(lifeline, pid)
    finally:
        for child in children.values():
            _end(*child)
        for pid in branches:  # they die with us, and must clean up first
            os.waitpid(pid, 0)


def _import_unless_abandoned(control: socket.socket, modules: list[str]) -> None:
    coordinator = os.getppid()
    imported = threading.Event()

    def watch() -> None:
        hangup = select.poll()
        hangup.register(control, select.POLLHUP)
        while not imported.wait(0.1):
            if hangup.poll(0) or os.getppid() != coordinator:
                os._exit(0)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    with without_full_collections():
        _import(modules)
    imported.set()
    watcher.join()


def _import(modules: list[str]) -> None:
    for module in modules:
        try:
            importlib.import_module(module)
        except Exception:
            traceback.print_exc()  # the child meets the same error, and reports it


def _fork() -> int:
    """Returns once the child leads a group and would die with us. It may then be stopped."""
    reading, writing = os.pipe()
    if (pid := os.fork()) == 0:
        linux.die_with_parent()
        os.setpgid(0, 0)
    os.close(writing)
    if pid:
        os.read(reading, 1)
    os.close(reading)
    return pid


def _be_branch(control: int, log: int, resident: list[tuple[int, int]]) -> NoReturn:
    try:
        os.dup2(log, 1)
        os.dup2(log, 2)
        os.close(log)
        linux.make_resident(resident)
        with Connection(os.dup(control)) as connection:
            modules = connection.recv()
        main(socket.socket(fileno=control), modules)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _be_child(talk: int, log: int, resident: list[tuple[int, int]], scratch: Path) -> NoReturn:
    code = 1
    try:
        os.dup2(log, 1)
        os.dup2(log, 2)
        faulthandler.enable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        linux.make_resident(resident)
        connection = Connection(talk)
        # If the model's own subprocesses kept this open, a crash would look like a hang.
        os.set_inheritable(talk, False)
        os.register_at_fork(after_in_child=connection.close)
        folder, variables, modules = connection.recv()
        os.chdir(folder)
        os.environ.update(variables)
        _import([module for module in modules if module not in sys.modules])
        protocol.serve(connection, scratch)
        code = 0
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        traceback.print_exc()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def _end(pid: int, scratch: Path) -> int:
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    os.kill(pid, signal.SIGKILL)  # the model may have left its group
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    shutil.rmtree(scratch, ignore_errors=True)
    return code


def _send(lifeline: socket.socket, number: int) -> None:
    with contextlib.suppress(OSError):
        lifeline.sendall(NUMBER.pack(number))


if __name__ == "__main__":
    try:
        main(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
    except Exception:
        traceback.print_exc()
    os._exit(0)  # a runtime's exit handlers take seconds and have nothing to save
