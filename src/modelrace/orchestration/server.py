"""Reaching a Prefect API: the configured one, that of `modelrace up`, or else an embedded one.

Prefect can start its embedded server itself, but that one outlives a killed parent, shares our
terminal, takes anyone's requests, and gives up after 20 seconds. This starts the same application
without those faults.
"""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import httpx
from prefect import tags
from prefect.client.orchestration import get_client
from prefect.exceptions import PrefectException
from prefect.settings import (
    get_current_settings,
    temporary_settings,
)

from modelrace.errors import BadInput, ModelraceError, one_line
from modelrace.orchestration import local_server
from modelrace.orchestration.prefect_internals import flush_logs_and_events
from modelrace.orchestration.supervision import without_ui
from modelrace.progress import progress
from modelrace.redaction import redacted
from modelrace.runner.telemetry import NO_TELEMETRY
from modelrace.store.files import require_room

TAG = "modelrace"
_START_TIMEOUT_S = 300
_STOP_TIMEOUT_S = 10
_ONLY_THE_API = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",  # the UI's catalogue of blocks
    # Or it would note them as registered, and `modelrace up` would skip them too.
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
}


@dataclass(frozen=True)
class Server:
    url: str
    process: "subprocess.Popen[bytes]"
    output: IO[bytes]

    def require_alive(self) -> None:
        if self.process.poll() is not None:
            raise self.failure("has ended")

    def failure(self, what: str) -> ModelraceError:
        require_room(get_current_settings().home)
        self.output.seek(0)
        lines = self.output.read().decode(errors="replace").splitlines()
        cause = next((line for line in reversed(lines) if "Error" in line), "it gave no reason")
        return ModelraceError(
            f"Prefect's server {what}: {redacted(cause)[:200]}. Its database is in "
            f"{get_current_settings().home}; PREFECT_HOME names another folder."
        )


@contextlib.contextmanager
def prefect_api(
    meanwhile: Callable[[], None] = lambda: None, needed_for: str | None = None
) -> Iterator[None]:
    """Flows can run inside this block. `meanwhile` runs while the server is starting.

    `needed_for` names a command that an embedded server won't do for.
    """
    with contextlib.ExitStack() as stack:
        ours = local_server.address()
        url, auth = get_current_settings().api.url or ours, None
        if url:
            auth = local_server.auth_string() if url == ours else None
        elif needed_for:
            raise BadInput(
                f"{needed_for} needs a Prefect server. Start one with modelrace up, or set "
                "PREFECT_API_URL."
            )
        if embedded := not url:
            auth = local_server.new_auth_string()
            url = stack.enter_context(started_server(auth, meanwhile)).url
            stack.enter_context(without_ui())
        assert url
        stack.enter_context(connected(url, auth))
        if not embedded:
            _require_answer(url)
            meanwhile()
        try:
            yield
        except (httpx.HTTPError, PrefectException) as error:
            # Its database often shares the store's disk, and then fills up with it.
            if embedded:
                require_room(get_current_settings().home)
            raise ModelraceError(f"Prefect's API failed: {one_line(error)}") from error


@contextlib.contextmanager
def connected(url: str, auth: str | None) -> Iterator[None]:
    # Prefect's client would send even loopback requests to a configured proxy.
    bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if not {"*", "127.0.0.1"} & set(bypassed.split(",")):
        os.environ["no_proxy"] = f"{bypassed},127.0.0.1".lstrip(",")
    settings: dict[Any, Any] = {"api.url": url, "cloud.enable_orchestration_telemetry": False}
    with temporary_settings(settings | ({"api.auth_string": auth} if auth else {})), tags(TAG):
        yield


@contextlib.contextmanager
def started_server(
    auth: str, meanwhile: Callable[[], None], port: int | None = None
) -> Iterator[Server]:
    """On loopback. With a port, it is the whole server, with its UI and its scheduler."""
    current = get_current_settings()
    variables = {**os.environ, **current.to_environment_variables(exclude_unset=True)}
    variables |= {**NO_TELEMETRY, "PREFECT_SERVER_API_AUTH_STRING": auth}
    variables |= {"PREFECT_SERVER_UI_API_URL": "/api"}
    variables |= {"PREFECT_SERVER_UI_STATIC_DIRECTORY": str(current.home / "modelrace-ui")}
    variables |= _ONLY_THE_API if port is None else {}
    with tempfile.TemporaryFile() as output:
        with _listening(port or 0) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
            arguments = [str(listener.fileno()), "embedded" if port is None else "whole"]
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "modelrace.orchestration.server_process", *arguments],
                stdin=subprocess.PIPE,  # it ends when this closes, as it does however we end
                stdout=output,
                stderr=output,
                pass_fds=[listener.fileno()],
                env=variables,
                start_new_session=True,  # after Ctrl-C it still has to record the flow's end
            )
        try:
            meanwhile()
            progress.info("starting Prefect's %sserver", "embedded " if port is None else "")
            server = Server(url, process, output)
            _wait_until_up(server)
            try:
                yield server
            finally:
                flush_logs_and_events(_STOP_TIMEOUT_S)
        finally:
            try:
                process.communicate(timeout=_STOP_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise ModelraceError(f"Can't listen on port {port}: {cause}. Give --port.") from error


def _require_answer(url: str) -> None:
    try:
        with get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except (httpx.HTTPError, PrefectException, RuntimeError) as error:
        answer = error if isinstance(error, httpx.HTTPStatusError) else error.__cause__
        if isinstance(answer, httpx.HTTPStatusError) and answer.response.status_code in (401, 403):
            raise ModelraceError(
                f"The Prefect API at {redacted(url)} refuses us. Set PREFECT_API_AUTH_STRING, or "
                "PREFECT_API_KEY for Prefect Cloud."
            ) from error
        raise ModelraceError(
            f"The Prefect API at {redacted(url)} doesn't answer ({one_line(error)}). Start it, or "
            "unset PREFECT_API_URL to use the embedded server."
        ) from error


def _wait_until_up(server: Server) -> None:
    deadline = time.monotonic() + _START_TIMEOUT_S
    while server.process.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(f"{server.url}/health", timeout=_START_TIMEOUT_S, trust_env=False)
        except httpx.TransportError:
            time.sleep(0.1)
        else:
            return
    raise server.failure("didn't start")
