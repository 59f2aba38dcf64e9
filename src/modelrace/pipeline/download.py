"""Downloading an order's artifacts to this host, and installing its models' packages."""

import dataclasses

from modelrace.pipeline.install import packages_for
from modelrace.pipeline.orders import Order
from modelrace.pipeline.records import Entry, Prepared, Run
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.spec.cases import Case
from modelrace.store import artifacts


def download_artifacts(run: Run, order: Order) -> Order:
    progress.info("download-artifacts: reading the store")
    with lock.working():
        for folder in order.artifacts(run.store):
            artifacts.fetch(run.store, folder)
        races = []
        for race in order.races:
            prepared = race.entries[0].prepared
            prepared = prepared.with_case(packages=packages_for(run.store, prepared.case))
            entries = [_entry(run, entry, prepared) for entry in race.entries]
            races.append(dataclasses.replace(race, entries=entries))
        training = order.training and _case(run, order.training)
    return dataclasses.replace(order, races=tuple(races), training=training)


def _case(run: Run, case: Case) -> Case:
    return dataclasses.replace(case, packages=packages_for(run.store, case))


def _entry(run: Run, entry: Entry, prepared: Prepared) -> Entry:
    """One that the coordinator stopped keeps its log there, and shows no artifact."""
    if not entry.ok:
        return dataclasses.replace(entry, prepared=prepared, artifact=None)
    own = dataclasses.replace(prepared, log=run.log_file(prepared.log.stem))
    return dataclasses.replace(entry, prepared=own, log=run.log_file(entry.log.stem))
