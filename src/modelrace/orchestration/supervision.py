"""Ending a flow's process with its worker, or when it is cancelled in the UI."""

import contextlib
import dataclasses
import json
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar, copy_context
from pathlib import Path
from uuid import UUID

import httpx
import psutil
from prefect.client.orchestration import get_client
from prefect.exceptions import PrefectException
from prefect.runtime import deployment, flow_run
from prefect.states import Cancelled

from modelrace.orchestration.prefect_internals import is_made_up
from modelrace.spec import trust

_WORKER = "MODELRACE_WORKER"
_GRACE_S = 20
_LOOK_EVERY_S = 1.0
_ASK_EVERY_S = 5.0
_reasons: list[str] = []
_HAS_UI = ContextVar("has_ui", default=True)


def worker_variables(granted: trust.Trust) -> dict[str, str]:
    """What the flows that this process starts need to know of it."""
    facts = {"pid": os.getpid(), "folder": str(Path.cwd()), "trust": dataclasses.asdict(granted)}
    return {_WORKER: json.dumps(facts)}


def is_deployed() -> bool:
    return deployment.id is not None


def given_name() -> str | None:
    """The name that a person or a program gave this run of a deployment, if any."""
    return flow_run.name if is_deployed() and not is_made_up(flow_run.name) else None


@contextlib.contextmanager
def without_ui() -> Iterator[None]:
    """Nobody can cancel these flows, so their server needn't be woken to ask during a race."""
    token = _HAS_UI.set(False)
    try:
        yield
    finally:
        _HAS_UI.reset(token)


@contextlib.contextmanager
def supervised() -> Iterator[None]:
    """A flow in this block ends with its worker, or when it is cancelled in the UI."""
    with contextlib.ExitStack() as stack:
        if not is_deployed():
            if _HAS_UI.get():
                stack.enter_context(_every(_ASK_EVERY_S, _interrupt_if_cancelled))
        elif worker := json.loads(os.environ.get(_WORKER, "null")):
            stack.enter_context(contextlib.chdir(worker["folder"]))
            stack.enter_context(trust.granted(**worker["trust"]))
            stack.enter_context(ending_with(worker["pid"], "its worker was killed"))
        else:
            # Prefect's temporary folder would take a relative store with it.
            stack.enter_context(contextlib.chdir(Path.home()))
        yield


def ending_with(pid: int, reason: str) -> contextlib.AbstractContextManager[None]:
    ancestor = next((each for each in psutil.Process().parents() if each.pid == pid), None)

    def look() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            if ancestor and ancestor.is_running() and ancestor.status() != psutil.STATUS_ZOMBIE:
                return
        stop(reason)

    return _every(_LOOK_EVERY_S, look)


def stop(reason: str) -> None:
    """End this process as a worker would, and then for certain."""
    if _reasons:
        return
    _reasons.append(reason)

    def end() -> None:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(_GRACE_S)
        os._exit(1)

    threading.Thread(target=end, daemon=True).start()


def why_stopped() -> str:
    return _reasons[0] if _reasons else "it was cancelled, or its worker was stopped"


def _interrupt_if_cancelled() -> None:
    """Only a worker would act on that, and this run has none."""
    with (
        contextlib.suppress(httpx.HTTPError, PrefectException),
        get_client(sync_client=True) as client,
    ):
        run = UUID(flow_run.id)
        state = client.read_flow_run(run).state
        if state and state.is_cancelling():
            client.set_flow_run_state(run, Cancelled(), force=True)
            ignored = signal.getsignal(signal.SIGINT) is signal.SIG_IGN
            os.kill(os.getpid(), signal.SIGTERM if ignored else signal.SIGINT)


@contextlib.contextmanager
def _every(seconds: float, look: Callable[[], None]) -> Iterator[None]:
    over = threading.Event()

    def watch() -> None:
        while not over.wait(seconds):
            look()

    threading.Thread(target=copy_context().run, args=[watch], daemon=True).start()
    try:
        yield
    finally:
        over.set()
