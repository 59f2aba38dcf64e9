"""aggregate, on a fleet: the rows that the hosts stored, and rows that say why others didn't."""

import dataclasses
from collections.abc import Sequence

from prefect import task
from prefect.cache_policies import NO_CACHE

from modelrace.race.records import RaceRecord
from modelrace.store.tables import Row, stored_race
from modelrace.suite import pools
from modelrace.tasks.aggregate import aggregate
from modelrace.tasks.benchmark import Raced
from modelrace.tasks.dispatch import Sent
from modelrace.tasks.equip import asked_for
from modelrace.tasks.orders import Order, Race
from modelrace.tasks.records import Run


@task(name="aggregate", task_run_name="aggregate", cache_policy=NO_CACHE, persist_result=False)
def gather(run: Run, sent: Sequence[Sent], orders: Sequence[Order]) -> list[Row]:
    outcomes = {each.pool: each for each in sent}
    races = sorted(((r, o) for o in orders for r in o.races), key=lambda pair: pair[0].number)
    return [
        row
        for race, order in races
        for row in stored_race(run.store, run.race_id(race.number))
        or _unraced(run, race, order, outcomes.get(order.pool) or Sent(order.name, order.pool))
    ]


def _unraced(run: Run, race: Race, order: Order, sent: Sent) -> list[Row]:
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
        if asked_for(host, entry) and not (entry.setting.beside or entry.setting.kind in optional)
    ]
    raced = Raced(entries, race.threads, RaceRecord(), sent.report.host or None, None)
    return aggregate.fn(host, raced, race.number)
