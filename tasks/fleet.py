"""The tasks that send races to work pools, and collect their results."""

from collections.abc import Callable, Sequence

from modelrace.orchestration.dispatch import send_order, wait_for_hosts
from modelrace.orchestration.steps import step
from modelrace.pipeline import download
from modelrace.pipeline.fleet_results import collect_results
from modelrace.pipeline.orders import DispatchedOrder, Order
from modelrace.pipeline.records import Run
from modelrace.store.tables import Row


@step(task_run_name="dispatch to {order.pool}")
def dispatch(run: Run, order: Order) -> DispatchedOrder:
    return send_order(run, order)


@step(task_run_name="wait for the hosts")
def wait(
    run: Run, sent: Sequence[DispatchedOrder], tick: Callable[[], None] = lambda: None
) -> list[DispatchedOrder]:
    return wait_for_hosts(run, sent, tick)


@step(name="aggregate", task_run_name="aggregate")
def aggregate_fleet(
    run: Run, sent: Sequence[DispatchedOrder], orders: Sequence[Order]
) -> list[Row]:
    return collect_results(run, sent, orders)


@step(name="download-artifacts", task_run_name="download-artifacts")
def download_artifacts(run: Run, order: Order) -> Order:
    return download.download_artifacts(run, order)
