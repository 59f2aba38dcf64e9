"""Sending an order to its work pool, and following it until it ends or is given up."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast
from uuid import UUID

import httpx
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas import filters
from prefect.client.schemas.objects import FlowRun, State, StateType, WorkerStatus
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound, PrefectException
from prefect.settings import temporary_settings
from prefect.states import Cancelled, Cancelling, Crashed

from modelrace.errors import StoreError, one_line
from modelrace.pipeline import orders
from modelrace.pipeline.orders import DispatchedOrder, Order, Report
from modelrace.pipeline.records import Run
from modelrace.progress import progress

HOST_FLOW = "host"
UNTAKEN_S = 40.0
"""How long an order waits in a pool that has nothing else to do."""
SILENT_S = 60.0
"""How long a host may go without reporting. It has twice that to start."""
OUTAGE_S = 300.0
_POLL_S = 2.0
_UNREACHABLE = (httpx.HTTPError, PrefectException)
_ACTIVE = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]


@contextlib.contextmanager
def outstanding(run: Run) -> Iterator[list[Order]]:
    """However this block ends, no order in the list is left to run."""
    placed: list[Order] = []
    try:
        yield placed
    except BaseException:
        if placed:
            _cancel_children(run)
        raise
    finally:
        for order in placed:
            with contextlib.suppress(StoreError):
                orders.withdraw(run.store, order.name)


def send_order(run: Run, order: Order) -> DispatchedOrder:
    deadline = time.monotonic() + OUTAGE_S
    while True:
        try:
            return _send(run, order)
        except _UNREACHABLE as error:
            if _is_refusal(error) or time.monotonic() > deadline:
                cause = f"Prefect's API failed: {one_line(error)}"
                return DispatchedOrder(
                    order.name, order.pool, status="failed", reason=f"pool {order.pool}: {cause}"
                )
            time.sleep(_POLL_S)


def wait_for_hosts(
    run: Run, sent: Sequence[DispatchedOrder], tick: Callable[[], None] = lambda: None
) -> list[DispatchedOrder]:
    followed = [_Followed(run, each) for each in sent]
    with _api() as client:
        while unfinished := [each for each in followed if each.sent.status is None]:
            time.sleep(_POLL_S)
            for each in unfinished:
                each.look(client)
            tick()
    return [each.sent for each in followed]


def _is_refusal(error: Exception) -> bool:
    """A rate limit or a time-out passes."""
    if not isinstance(error, httpx.HTTPStatusError):
        return False
    passing = (httpx.codes.TOO_MANY_REQUESTS, httpx.codes.REQUEST_TIMEOUT)
    return error.response.is_client_error and error.response.status_code not in passing


def _send(run: Run, order: Order) -> DispatchedOrder:
    with _api() as client:
        absence = _absence(client, order.pool)
    if not absence:
        orders.write_order(run.store, order)
        try:
            started = run_deployment(
                f"{HOST_FLOW}/{order.pool}",
                parameters={"store": run.store.address, "order": order.name},
                flow_run_name=f"{'train' if order.training else 'race'} on {order.pool}",
                idempotency_key=order.name,
                timeout=0,
            )
            progress.info("dispatch: sent to the pool %s", order.pool)
            return DispatchedOrder(order.name, order.pool, cast(FlowRun, started).id)
        except ObjectNotFound:
            absence = f"the pool {order.pool} has no deployment; run modelrace deploy"
    progress.info("dispatch: %s", absence)
    return DispatchedOrder(order.name, order.pool, status="skipped", reason=absence)


def _absence(client: SyncPrefectClient, pool: str) -> str | None:
    with contextlib.suppress(ObjectNotFound):
        if client.read_work_pool(pool).is_paused:
            return f"the pool {pool} is paused"
        if any(w.status == WorkerStatus.ONLINE for w in client.read_workers_for_work_pool(pool)):
            return None
    return f"the pool {pool} has no worker; start one with modelrace worker --pool {pool}"


class _Followed:
    def __init__(self, run: Run, sent: DispatchedOrder) -> None:
        self.sent, self._store, self._pool = sent, run.store, sent.pool
        self._heard = time.monotonic()
        self._taken = False
        self._away_since: dict[str, float] = {}

    def look(self, client: SyncPrefectClient) -> None:
        state = None
        # The state first, so that the report of a run that has ended is its last.
        with contextlib.suppress(*_UNREACHABLE):
            state = self._state(client)
        # Once a host reports, the server no longer matters.
        self._excuse("server", away=state is None and not self.sent.report.beat)
        try:
            self._take_report(orders.read_report(self._store, self.sent.order))
        except StoreError:
            if not self._excuse("store", away=True):
                raise
            return
        self._excuse("store", away=False)
        report, quiet_s = self.sent.report, time.monotonic() - self._heard
        if report.ended:
            self._end("failed" if report.error else "ok", self._blame(report.error or ""))
        elif state and state.is_final():
            said = " ".join((state.message or "").split())[:300]
            self._end("failed", self._blame(f"the run ended as {state.name}. {said}".strip()))
        elif not self._taken:
            if quiet_s > UNTAKEN_S:
                reason = f"the pool {self._pool} has no worker that took the run in {quiet_s:.0f} s"
                self._end("skipped", reason)
                _force(self.sent.flow_run, Cancelled(message=reason))
        elif quiet_s > (SILENT_S if report.beat else 2 * SILENT_S):
            reason = self._blame(f"no sign of life for {quiet_s:.0f} s; its worker may have died")
            self._end("failed", reason)
            _force(self.sent.flow_run, Crashed(message=reason))

    def _excuse(self, what: str, away: bool) -> bool:
        """A brief outage isn't held against the host."""
        if not away:
            self._away_since.pop(what, None)
            return False
        now = time.monotonic()
        if brief := now - self._away_since.setdefault(what, now) <= OUTAGE_S:
            self._heard = now
        return brief

    def _state(self, client: SyncPrefectClient) -> "State[Any] | None":
        assert self.sent.flow_run
        try:
            state = client.read_flow_run(self.sent.flow_run).state
        except ObjectNotFound:
            return Cancelled(message="It was deleted.")
        if not self._taken and state:
            self._taken = not state.is_scheduled()
            if self._taken or (_is_busy(client, self._pool) and not _absence(client, self._pool)):
                self._heard = time.monotonic()
        return state

    def _take_report(self, report: Report) -> None:
        if report == self.sent.report:
            return
        if report.doing != self.sent.report.doing:
            progress.info("%s: %s", self._pool, report.doing)
        self.sent = dataclasses.replace(self.sent, report=report)
        self._heard, self._taken = time.monotonic(), True

    def _blame(self, cause: str) -> str:
        host = f", host {self.sent.report.host}" if self.sent.report.host else ""
        return f"pool {self._pool}{host}: {cause}"

    def _end(self, status: str, reason: str) -> None:
        progress.info("%s", f"{self._pool}: done" if status == "ok" else reason)
        self.sent = dataclasses.replace(self.sent, status=status, reason=reason)
        with contextlib.suppress(StoreError):
            orders.withdraw(self._store, self.sent.order)


def _is_busy(client: SyncPrefectClient, pool: str) -> bool:
    active = filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=_ACTIVE))
    return bool(
        client.read_flow_runs(
            flow_run_filter=filters.FlowRunFilter(state=active),
            work_pool_filter=filters.WorkPoolFilter(name=filters.WorkPoolFilterName(any_=[pool])),
            limit=1,
        )
    )


def _cancel_children(run: Run) -> None:
    from prefect.runtime import flow_run

    parent = filters.FlowRunFilterParentFlowRunId(any_=[UUID(flow_run.id)])
    with _api(retries=2) as client, contextlib.suppress(*_UNREACHABLE):
        children = filters.FlowRunFilter(parent_flow_run_id=parent)
        for child in client.read_flow_runs(flow_run_filter=children):
            if child.state and not child.state.is_final():
                ending = Cancelled if child.state.is_scheduled() else Cancelling
                _force(child.id, ending(message=f"The run {run.id} was stopped."))


def _force(flow_run: UUID | None, state: "State[Any]") -> None:
    assert flow_run
    with contextlib.suppress(*_UNREACHABLE), _api(retries=2) as client:
        client.set_flow_run_state(flow_run, state, force=True)


@contextlib.contextmanager
def _api(retries: int = 0) -> Iterator[SyncPrefectClient]:
    """Without Prefect's minute of retries, in which no report would be read."""
    with (
        temporary_settings({"client.max_retries": retries}),
        get_client(sync_client=True) as client,
    ):
        yield client
