"""modelrace up: a server, its definitions and workers, all on this machine."""

import contextlib
import dataclasses
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import WorkerStatus
from prefect.settings import get_current_settings

from modelrace.errors import ModelraceError
from modelrace.fleet import hardware, registration, worker
from modelrace.orchestration import local_server
from modelrace.orchestration.server import Server, connected, started_server
from modelrace.progress import progress
from modelrace.spec.trust import Trust
from modelrace.store.layout import Store
from modelrace.store.tables import Row, create_tables

_STOP_TIMEOUT_S = 30
_Workers = dict[str, "subprocess.Popen[bytes]"]


def up(store: Store, port: int, granted: Trust, ready: Callable[[Row], None]) -> None:
    """Until KeyboardInterrupt, or until one of its processes ends."""
    with contextlib.ExitStack() as stack:
        marker = stack.enter_context(local_server.claimed())
        store.create()
        create_tables(store)
        names: list[str] = []
        auth = local_server.auth_string()
        server = stack.enter_context(
            started_server(auth, lambda: names.extend(hardware.pools_here()), port)
        )
        stack.enter_context(connected(server.url, auth))
        with get_client(sync_client=True) as client:
            registration.register_all(client, store.address)
        progress.info("starting workers for %s", ", ".join(names))
        workers = stack.enter_context(_workers(names, server, auth, store, granted))
        while not _all_online(workers):
            _require_alive(server, workers)
        marker.write_text(server.url)
        ready(
            {
                "ui": server.url.removesuffix("/api"),
                "api": server.url,
                "auth_file": str(local_server.auth_file()),
                "store": store.address,
                "pools": names,
            }
        )
        while True:
            _require_alive(server, workers)


@contextlib.contextmanager
def _workers(
    names: list[str], server: Server, auth: str, store: Store, granted: Trust
) -> Iterator[_Workers]:
    flags = [f"--{key.replace('_', '-')}" for key, on in dataclasses.asdict(granted).items() if on]
    variables = {"PREFECT_API_URL": server.url, "PREFECT_API_AUTH_STRING": auth}
    variables |= {"MODELRACE_STORE": store.address, worker.STARTED_BY: str(os.getpid())}
    workers: _Workers = {}
    try:
        for name in names:
            with _log(name).open("wb") as log:
                workers[name] = subprocess.Popen(
                    [sys.executable, "-P", "-m", "modelrace", "worker", "--pool", name, *flags],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env={**os.environ, **variables},
                    start_new_session=True,  # Ctrl-C is ours, so that they stop before the server
                )
        yield workers
    finally:
        progress.info("stopping")
        for each in workers.values():
            each.terminate()
        for each in workers.values():
            try:
                each.wait(_STOP_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                each.kill()


def _all_online(workers: _Workers) -> bool:
    with get_client(sync_client=True) as client:
        return all(
            any(
                each.status == WorkerStatus.ONLINE and each.name.endswith(f"-{process.pid}")
                for each in client.read_workers_for_work_pool(name)
            )
            for name, process in workers.items()
        )


def _require_alive(server: Server, workers: _Workers) -> None:
    time.sleep(1)
    server.require_alive()
    for name, process in workers.items():
        if process.poll() is not None:
            raise ModelraceError(f"The worker for {name} has ended. Its log is {_log(name)}.")


def _log(pool: str) -> Path:
    return get_current_settings().home / f"modelrace-worker-{pool}.log"
