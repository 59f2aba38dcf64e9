"""A worker's side of an order: finding its store, and reporting progress to the coordinator."""

import contextlib
import dataclasses
import logging
import os
import platform
import threading
import uuid
from pathlib import Path
from typing import Self

import httpx
from prefect.client.orchestration import get_client
from prefect.exceptions import PrefectException
from prefect.runtime import flow_run

from modelrace.errors import BadInput, ModelraceError, StoreError, one_line
from modelrace.orchestration import supervision
from modelrace.pipeline import orders
from modelrace.progress import progress
from modelrace.store.layout import Store


def find_store(address: str, order: str) -> Store:
    """A shared folder may be mounted elsewhere here: where this worker's own store is."""
    own = os.environ.get("MODELRACE_STORE")
    for location in filter(None, (address, own)):
        store = Store.at(location)
        if orders.is_open(store, order):
            return store if store.bucket else dataclasses.replace(store, address=address)
    raise ModelraceError(
        f"{platform.node()} finds no such run in {address}: it has ended, or this host doesn't "
        "share that store."
    )


def require_parent() -> None:
    """An order that waited in a queue may have outlived a coordinator that was killed."""
    with (
        contextlib.suppress(httpx.HTTPError, PrefectException),
        get_client(sync_client=True) as client,
    ):
        parent = flow_run.parent_flow_run_id
        state = parent and client.read_flow_run(uuid.UUID(str(parent))).state
        if state and state.is_final():
            raise ModelraceError(f"the run that asked for this has ended as {state.name}")


class Reporter(logging.Handler):
    """Reports the latest line of progress, and stops this process if the order is withdrawn."""

    def __init__(self, store: Store, order: str) -> None:
        super().__init__()
        self._store, self._order = store, order
        self._report = orders.Report(host=platform.node(), doing=f"taken by {platform.node()}")
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        progress.addHandler(self)
        self._thread.start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        progress.removeHandler(self)
        self._over.set()
        self._thread.join()
        cause = None
        if error:
            cause = one_line(error) if isinstance(error, Exception) else supervision.why_stopped()
        bad_input = isinstance(error, BadInput)
        self._send(dataclasses.replace(self._report, ended=True, error=cause, bad_input=bad_input))

    def emit(self, record: logging.LogRecord) -> None:
        self._report = dataclasses.replace(self._report, doing=record.getMessage())

    def trained(self, folder: Path) -> None:
        place = str(folder.relative_to(self._store.root))
        self._report = dataclasses.replace(self._report, trained=place)

    def _beat(self) -> None:
        while self._send(self._report):
            if self._over.wait(orders.REPORT_EVERY_S):
                return
        supervision.stop("the coordinator withdrew it")

    def _send(self, report: orders.Report) -> bool:
        """Whether the order still stands. A store that is briefly away is no reason to stop."""
        with contextlib.suppress(StoreError, OSError):
            if not orders.is_open(self._store, self._order):
                orders.remove_report(self._store, self._order)
                return False
            fresh = dataclasses.replace(report, beat=uuid.uuid4().hex)
            orders.write_report(self._store, self._order, fresh)
        return True
