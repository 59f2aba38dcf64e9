"""modelrace worker: join a pool, if this host has what the pool is for."""

import asyncio
import contextlib
import os
import platform
import signal
import sys

import psutil
from prefect.client.orchestration import get_client
from prefect.settings import get_current_settings, temporary_settings
from prefect.workers.process import ProcessWorker

from modelrace.errors import Absent, ModelraceError, StoreError, one_line
from modelrace.fleet import hardware, registration
from modelrace.orchestration import supervision
from modelrace.orchestration.server import prefect_api
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.runner.telemetry import NO_TELEMETRY
from modelrace.spec.trust import Trust
from modelrace.store.layout import Store
from modelrace.suite import pools

STARTED_BY = "MODELRACE_UP_PID"
_COORDINATED_AT_ONCE = 8
_HEARTBEAT_S = 5
_STOP_TIMEOUT_S = 15
# Runs are taken when they are due, and not ahead: a nightly run asks which nights have passed.
_SETTINGS = {"worker.query_seconds": 3, "worker.prefetch_seconds": 0}


def work(pool: str, store: str | None, granted: Trust) -> None:
    """Until SIGINT or SIGTERM."""
    with contextlib.ExitStack() as stack:
        if parent := os.environ.pop(STARTED_BY, None):
            stack.enter_context(supervision.ending_with(int(parent), "modelrace up has ended"))
        stack.enter_context(prefect_api(needed_for="worker"))
        opened = _join(pool, store)
        stack.enter_context(temporary_settings(_SETTINGS))  # type: ignore[arg-type]
        os.environ.update(
            get_current_settings().to_environment_variables(exclude_unset=True),
            **NO_TELEMETRY,
            **supervision.worker_variables(granted),
            MODELRACE_STORE=opened.address,
        )
        asyncio.run(_serve(pool))


def _join(pool: str, store: str | None) -> Store:
    if lack := hardware.missing_requirement(pool):
        raise Absent(f"This host can't join the pool {pool}: {lack}.")
    if caveat := hardware.caveat(pool):
        progress.warning("%s", caveat)
    with lock.working(), get_client(sync_client=True) as client:
        named = store or os.environ.get("MODELRACE_STORE")
        deployed = registration.deployed_store(client)
        opened = Store.at(named or deployed)
        if deployed and not named and not opened.exists:
            raise StoreError(
                f"The fleet's store, {deployed}, isn't on this host. Mount it, and give --store if "
                "it is then in another place."
            )
        opened.create()
        opened.check_access()
        if pool == pools.COORDINATOR:
            registration.register_pool(client, pool)
        else:
            registration.register_host_pool(client, pool)
    progress.info("joining the pool %s, with the store %s", pool, opened.address)
    return opened


async def _serve(pool: str) -> None:
    worker = ProcessWorker(
        pool,
        name=f"{platform.node()}-{pool}-{os.getpid()}",
        # A host races once at a time, so a second run should go to another worker.
        limit=_COORDINATED_AT_ONCE if pool == pools.COORDINATOR else 1,
        heartbeat_interval_seconds=_HEARTBEAT_S,
    )
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    serving = asyncio.create_task(worker.start(printer=lambda text: print(text, file=sys.stderr)))
    waiting = asyncio.create_task(stopping.wait())
    await asyncio.wait([serving, waiting], return_when=asyncio.FIRST_COMPLETED)
    await asyncio.to_thread(_end_flows)
    serving.cancel()
    try:
        await serving
    except asyncio.CancelledError:
        return
    except Exception as error:
        cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
        raise ModelraceError(f"The worker lost Prefect's server: {one_line(cause)}") from error


def _end_flows() -> None:
    """Each has a moment to tell the coordinator, and to end its children."""
    everything = psutil.Process().children(recursive=True)
    for each in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            each.terminate()
    for each in psutil.wait_procs(everything, _STOP_TIMEOUT_S)[1]:
        with contextlib.suppress(psutil.Error):
            each.kill()
