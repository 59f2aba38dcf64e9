"""The race, from a suite to stored results."""

import dataclasses
import itertools

from prefect import flow
from prefect.runtime import flow_run

from modelrace.errors import ChildFailed, RunIncomplete
from modelrace.flows.host import race_on_host
from modelrace.history.index import read_index
from modelrace.orchestration.alerts import notifier
from modelrace.orchestration.dispatch import outstanding
from modelrace.orchestration.run_logs import run_log
from modelrace.orchestration.steps import graph, made_from
from modelrace.orchestration.supervision import given_name, is_deployed, supervised
from modelrace.orchestration.ui_artifacts import Bar, publish
from modelrace.pipeline.entries import create_entries
from modelrace.pipeline.fleet_results import race_counter, trained_case
from modelrace.pipeline.orders import Order, Race
from modelrace.pipeline.records import Entry, Prepared, Run
from modelrace.pipeline.train import with_weights
from modelrace.report.verdict import shortfalls
from modelrace.runner.host import available_cores
from modelrace.runner.launchers import launchers
from modelrace.spec.cases import Case
from modelrace.store.layout import Store
from modelrace.store.tables import Row
from modelrace.store.unfinished import in_progress
from modelrace.suite import pools
from modelrace.suite.load import load_suite
from modelrace.suite.paths import is_elsewhere
from modelrace.suite.spec import Suite
from modelrace.tasks.exports import calibrate_if_needed, export_all
from modelrace.tasks.fleet import aggregate_fleet, dispatch, wait
from modelrace.tasks.models import fetch, install_if_needed, prepare, train, upload_files
from modelrace.tasks.regressions import check_regressions


def _run_name() -> str:
    suite = flow_run.parameters["suite"]
    return given_name() or f"race {Suite.model_validate(suite).label}"


@flow(name="race", flow_run_name=_run_name, persist_result=False)
def race(suite: Suite, store: str | None = None) -> list[Row]:
    """Export each model, prove the exports right, race them, and store the results.

    Args:
        suite: The models to race, and how.
        store: A folder or s3://BUCKET/PREFIX that every host can reach. By default, the worker's.
    """
    with supervised():
        return run_suite(load_suite(suite, {}), store)


def run_suite(suite: Suite, store: str | None) -> list[Row]:
    if suite.notify:
        notifier(suite.notify)  # a wrong name shouldn't wait for the first regression to show
    run = Run.begin(suite, Store.at(store))
    with in_progress(run.store, run.id, suite.label), run_log(run), launchers.held(), graph():
        suite = fetch(run, suite) if any(map(is_elsewhere, suite.settled_models())) else suite
        suite = upload_files(run, suite) if suite.on_fleet else suite
        # All first, so that a mistake in the last model doesn't surface after an hour.
        cases = [
            _prepare_or_train(run, made_from(case, suite), number)
            for number, case in enumerate(suite.cases(), 1)
        ]
        with launchers.frugal(any(prepared.is_large for prepared in cases)):
            rows = _race_on_fleet(run, cases) if suite.on_fleet else _race_here(run, cases)
        publish(run, rows)
        read_index(run.store)  # brought up to date now, so that nobody waits for it later
        alarm = check_regressions(run, rows) if suite.compare else None
    reasons = [*shortfalls(rows, suite.engines or ()), *([alarm.words] if alarm else [])]
    if is_deployed() and reasons:
        raise RunIncomplete(f"Run {run.id} is stored, but {'; '.join(reasons)}.")
    return rows


def _prepare_or_train(run: Run, case: Case, number: int) -> Prepared:
    case = install_if_needed(run, case)
    if case.recipe and run.suite.on_fleet:
        trained = _train_on_fleet(run, case, number)
        return trained if isinstance(trained, Prepared) else prepare(run, trained, number)
    if case.recipe:
        log = run.log_file(f"{number}-train")
        try:
            weights = train(run, case, log)
            case = made_from(with_weights(case, weights), weights)
        except ChildFailed as error:
            return Prepared(case, number, log, failure=f"train: {error}")
    return prepare(run, case, number)


def _race_here(run: Run, cases: list[Prepared]) -> list[Row]:
    counts = run.suite.threads or [available_cores()]
    races: list[list[Row]] = []
    bar = Bar(len(cases) * (1 + len(counts)))
    for prepared in cases:
        prepared = calibrate_if_needed(run, prepared, [run.suite])
        entries = export_all(run, create_entries(run, prepared), only_portable=True)
        bar.advance()
        for threads in counts:
            races.append(race_on_host(run, entries, threads, len(races) + 1))
            bar.advance()
    return [row for rows in races for row in rows]


def _race_on_fleet(run: Run, cases: list[Prepared]) -> list[Row]:
    suites = run.suite.by_pool()
    counts: list[int | None] = [*run.suite.threads] if run.suite.threads else [None]
    races: dict[str, list[Race]] = {name: [] for name in suites}
    numbers, bar = itertools.count(1), Bar(len(cases) * (1 + len(counts) * len(suites)))
    for prepared in cases:
        prepared = calibrate_if_needed(run, prepared, suites.values())
        done: dict[str, Entry] = {}
        for threads, (name, suite) in itertools.product(counts, suites.items()):
            entries = create_entries(dataclasses.replace(run, suite=suite), prepared)
            new = [entry for entry in entries if entry.name not in done]
            done |= {entry.name: entry for entry in export_all(run, new, only_portable=True)}
            races[name].append(Race(next(numbers), [done[e.name] for e in entries], threads))
        bar.advance()
    orders = [Order(run.id, run.started_at, name, suites[name], (*races[name],)) for name in suites]
    with outstanding(run) as placed:
        placed += filter(None, map(Order.ready_part, orders))
        sent = [dispatch(run, order) for order in placed]
        taken = [order for order, each in zip(placed, sent, strict=True) if not each.status]
        ended = wait(run, sent, race_counter(run, taken, bar.advance))
        rows = aggregate_fleet(run, ended, made_from(orders, ended))
    bar.finish()
    return rows


def _train_on_fleet(run: Run, case: Case, number: int) -> Case | Prepared:
    assert case.recipe
    pool = pools.for_training(case.recipe.device)
    order = Order(run.id, run.started_at, pool, run.suite, training=case, number=number)
    with outstanding(run) as placed:
        placed.append(order)
        (sent,) = wait(run, [dispatch(run, order)])
    return made_from(trained_case(run, order, sent), sent)
