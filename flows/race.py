"""The race, from a suite to stored results."""

import dataclasses

from prefect import flow

from modelrace.engines import registry
from modelrace.errors import ChildFailed
from modelrace.flows.logs import run_log
from modelrace.runner.children import launchers
from modelrace.runner.host import available_cores
from modelrace.store.layout import Store
from modelrace.store.tables import Row
from modelrace.suite import trust
from modelrace.suite.cases import Case
from modelrace.suite.load import load_suite
from modelrace.suite.spec import Suite
from modelrace.tasks.aggregate import aggregate
from modelrace.tasks.benchmark import Raced, benchmark
from modelrace.tasks.compile_cache import compile_cache
from modelrace.tasks.entries import enter_all
from modelrace.tasks.equip import equip
from modelrace.tasks.evaluate import evaluate
from modelrace.tasks.export import export, export_portable
from modelrace.tasks.install import install
from modelrace.tasks.prepare import prepare
from modelrace.tasks.profile import profile
from modelrace.tasks.records import Entry, Prepared, Run
from modelrace.tasks.train import train, with_weights
from modelrace.tasks.verify import verify


@flow(name="race", persist_result=False)
def race(suite: Suite, store: str | None = None) -> list[Row]:
    """Export each model, prove the exports right, race them, and store the results."""
    run = Run.begin(load_suite(suite, {}), Store.at(store))
    races: list[list[Row]] = []
    with run_log(run), launchers.held():
        # All first, so that a mistake in the last model doesn't surface after an hour.
        cases = [_ready(run, case, number) for number, case in enumerate(run.suite.cases(), 1)]
        for prepared in cases:
            entries = [export_portable(run, entry) for entry in enter_all(run, prepared)]
            for threads in suite.threads or [available_cores()]:
                raced = race_on_host(run, entries, threads)
                races.append(aggregate(run, raced, len(races) + 1))
    return [row for rows in races for row in rows]


@flow(name="race-on-host", validate_parameters=False, persist_result=False)
def race_on_host(run: Run, entries: list[Entry], threads: int) -> Raced:
    """Everything that depends on the host."""
    entries = equip(run, entries)
    if threads > (cores := available_cores()):
        reason = f"{threads} threads were asked for, and this host has {cores} cores to use"
        entries = [entry.stopped("skipped", reason) if entry.ok else entry for entry in entries]
    entries = [export(run, entry) for entry in entries]
    entries = [
        compile_cache(run, entry, threads) if registry.get(entry.setting).compiles else entry
        for entry in entries
    ]
    entries = [verify(run, entry, threads) for entry in entries]
    if entries[0].prepared.case.data:
        entries = evaluate(run, entries, threads)
    raced = benchmark(run, entries, threads)
    if run.suite.profile:
        return dataclasses.replace(raced, entries=[profile(run, e, threads) for e in raced.entries])
    return raced


def equipped(run: Run, case: Case) -> Case:
    """The case with its requirements installed, and with the trust that our caller gave."""
    case = dataclasses.replace(case, trust=trust.current())
    return install(run, case) if case.requirements else case


def _ready(run: Run, case: Case, number: int) -> Prepared:
    case = equipped(run, case)
    if case.recipe:
        log = run.store.log_file(run.id, f"{number}-train")
        try:
            case = with_weights(case, train(run, case, log))
        except ChildFailed as error:
            return Prepared(case, number, log, failure=f"train: {error}")
    return prepare(run, case, number)
