"""Collecting what a fleet's hosts stored, with rows that say why the other races didn't run."""

import contextlib
import dataclasses
from collections.abc import Callable, Sequence

from modelrace.errors import BadInput, StoreError
from modelrace.pipeline.aggregate import store_unraced
from modelrace.pipeline.benchmark import Raced
from modelrace.pipeline.orders import DispatchedOrder, Order, Race
from modelrace.pipeline.records import Prepared, Run
from modelrace.pipeline.resolve_host import asked_for
from modelrace.pipeline.train import with_weights
from modelrace.race.records import RaceRecord
from modelrace.spec.cases import Case
from modelrace.store import artifacts
from modelrace.store.tables import Row, stored_race
from modelrace.suite import pools


def collect_results(
    run: Run, sent: Sequence[DispatchedOrder], orders: Sequence[Order]
) -> list[Row]:
    outcomes = {each.pool: each for each in sent}
    races = sorted(((r, o) for o in orders for r in o.races), key=lambda pair: pair[0].number)
    return [
        row
        for race, order in races
        for row in stored_race(run.store, run.race_id(race.number))
        or _unraced(
            run, race, order, outcomes.get(order.pool) or DispatchedOrder(order.name, order.pool)
        )
    ]


def _unraced(run: Run, race: Race, order: Order, sent: DispatchedOrder) -> list[Row]:
    status, reason = sent.status or "failed", sent.reason
    if status == "ok":
        status, reason = "failed", f"pool {order.pool}: its results can't be read"
    host = dataclasses.replace(run, pool=order.pool, suite=order.suite)
    optional = pools.get(host.pool).optional(host.suite.device)
    log = run.log_file("run")
    entries = [
        dataclasses.replace(entry, status=status, reason=reason, log=log, artifact=None)
        if entry.ok or (status == "skipped" and entry.prepared.snapshot)
        else entry
        for entry in race.entries
        if asked_for(host, entry)
        and not (entry.setting.beside or entry.setting.device_type in optional)
    ]
    raced = Raced(entries, race.threads, RaceRecord(), sent.report.host or None, None)
    return store_unraced(host, raced, race.number)


def trained_case(run: Run, order: Order, sent: DispatchedOrder) -> Case | Prepared:
    """The case with the weights that a host trained, or else what stopped it."""
    assert order.training
    if sent.report.bad_input:
        raise BadInput(sent.report.error)
    if sent.report.trained:
        weights = artifacts.fetch(run.store, run.store.root / sent.report.trained)
        return with_weights(order.training, weights)
    on_host = dataclasses.replace(run, pool=order.pool).logs / f"{order.number}-train.log"
    log = on_host if sent.report.host else run.log_file("run")
    failure, status = f"train: {sent.reason}", sent.status or "failed"
    return Prepared(order.training, order.number, log, failure=failure, status=status)


def race_counter(
    run: Run, orders: Sequence[Order], advance: Callable[[], None]
) -> Callable[[], None]:
    """A function that calls `advance` for each race that has been stored since it last looked."""
    waiting = [[race.number for race in order.races] for order in orders]

    def count() -> None:
        with contextlib.suppress(StoreError):
            for numbers in waiting:
                while numbers and stored_race(run.store, run.race_id(numbers[0])):
                    del numbers[0]
                    advance()

    return count
