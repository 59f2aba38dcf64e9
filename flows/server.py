"""Reaching a Prefect API: the configured one, or else an embedded server for this process.

Prefect can start its embedded server itself, but that one outlives a killed parent, shares our
terminal, and gives up after 20 seconds. This starts the same application without those faults.
"""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import IO

import httpx
from prefect.client.orchestration import get_client
from prefect.events.worker import EventsWorker
from prefect.exceptions import PrefectException
from prefect.logging.handlers import APILogWorker
from prefect.settings import (
    get_current_settings,
    temporary_settings,
)

from modelrace.errors import ModelraceError, one_line
from modelrace.progress import progress
from modelrace.runner.environment import NO_TELEMETRY
from modelrace.store.files import require_room

_START_TIMEOUT_S = 300
_STOP_TIMEOUT_S = 10


@contextlib.contextmanager
def prefect_api(meanwhile: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Flows can run inside this block. `meanwhile` runs while the server is starting."""
    with contextlib.ExitStack() as stack:
        url = get_current_settings().api.url
        embedded = not url
        if url:
            meanwhile()
            _require_answer(url)
        else:
            url = stack.enter_context(_embedded_server(meanwhile))
        with temporary_settings({"api.url": url, "cloud.enable_orchestration_telemetry": False}):
            try:
                yield
            except (httpx.HTTPError, PrefectException) as error:
                # Its database often shares the store's disk, and then fills up with it.
                if embedded:
                    require_room(get_current_settings().home)
                raise ModelraceError(f"Prefect's API failed: {one_line(error)}") from error


def _require_answer(url: str) -> None:
    with get_client(sync_client=True) as client:
        error = client.api_healthcheck()
    if error:
        address = httpx.URL(url).copy_with(userinfo=b"")
        raise ModelraceError(
            f"The Prefect API at {address} doesn't answer ({one_line(error)}). Start it, or "
            "unset PREFECT_API_URL to use the embedded server."
        )


@contextlib.contextmanager
def _embedded_server(meanwhile: Callable[[], None]) -> Iterator[str]:
    # Prefect's client would send even loopback requests to a configured proxy.
    bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if not {"*", "127.0.0.1"} & set(bypassed.split(",")):
        os.environ["no_proxy"] = f"{bypassed},127.0.0.1".lstrip(",")
    settings = get_current_settings().to_environment_variables(exclude_unset=True)
    with tempfile.TemporaryFile() as output:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
            module = "modelrace.flows.server_process"
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(listener.fileno())],
                stdin=subprocess.PIPE,  # it ends when this closes, as it does however we end
                stdout=output,
                stderr=output,
                pass_fds=[listener.fileno()],
                env={**os.environ, **settings, **NO_TELEMETRY},
                start_new_session=True,  # after Ctrl-C it still has to record the flow's end
            )
        try:
            meanwhile()
            progress.info("starting Prefect's embedded server")
            _wait_until_up(url, process, output)
            try:
                yield url
            finally:
                APILogWorker.drain_all(timeout=_STOP_TIMEOUT_S)
                EventsWorker.drain_all(timeout=_STOP_TIMEOUT_S)
        finally:
            try:
                process.communicate(timeout=_STOP_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _wait_until_up(url: str, process: "subprocess.Popen[bytes]", output: IO[bytes]) -> None:
    deadline = time.monotonic() + _START_TIMEOUT_S
    while process.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(f"{url}/health", timeout=_START_TIMEOUT_S, trust_env=False)
        except httpx.TransportError:
            time.sleep(0.1)
        else:
            return
    require_room(get_current_settings().home)
    output.seek(0)
    lines = output.read().decode(errors="replace").splitlines()
    cause = next((line for line in reversed(lines) if "Error" in line), "it gave no reason")
    raise ModelraceError(
        f"Prefect's embedded server didn't start: {cause[:200]}. Its database is in "
        f"{get_current_settings().home}; PREFECT_HOME names another folder."
    )
