"""The tasks that send races to work pools, and collect their results."""

from collections.abc import Callable, Sequence

from prefect import task

from modelrace.orchestration.dispatch import send_order, wait_for_hosts
from modelrace.pipeline import download
from modelrace.pipeline.fleet_results import collect_results
from modelrace.pipeline.orders import DispatchedOrder, Order
from modelrace.pipeline.records import Run
from modelrace.store.tables import Row


@task(task_run_name="dispatch to {order.pool}", persist_result=False)
def dispatch(run: Run, order: Order) -> DispatchedOrder:
    return send_order(run, order)


@task(task_run_name="wait for the hosts", persist_result=False)
def wait(
    run: Run, sent: Sequence[DispatchedOrder], tick: Callable[[], None] = lambda: None
) -> list[DispatchedOrder]:
    return wait_for_hosts(run, sent, tick)


@task(name="aggregate", task_run_name="aggregate", persist_result=False)
def aggregate_fleet(
    run: Run, sent: Sequence[DispatchedOrder], orders: Sequence[Order]
) -> list[Row]:
    return collect_results(run, sent, orders)


@task(name="download-artifacts", task_run_name="download-artifacts", persist_result=False)
def download_artifacts(run: Run, order: Order) -> Order:
    return download.download_artifacts(run, order)
