"""A host's side of a run: its races, whether it is this machine or a worker in a pool."""

import dataclasses

from prefect import flow

from modelrace.history.baselines import History
from modelrace.history.comparison import pair_up
from modelrace.orchestration.heartbeat import Reporter, find_store, require_parent
from modelrace.orchestration.run_logs import keep_logs, run_log
from modelrace.orchestration.supervision import supervised
from modelrace.pipeline import orders
from modelrace.pipeline.compile_cache import needs_compiling
from modelrace.pipeline.evaluate import has_more_inputs
from modelrace.pipeline.records import Entry, Run
from modelrace.pipeline.repair import needs_repair
from modelrace.pipeline.resolve_host import within_cores
from modelrace.pipeline.tune import is_tunable
from modelrace.runner.children import launchers
from modelrace.runner.host import available_cores
from modelrace.runner.interrupts import uninterrupted
from modelrace.store.tables import Row, stored_race
from modelrace.tasks.exports import export
from modelrace.tasks.fleet import download_artifacts
from modelrace.tasks.host import (
    aggregate,
    benchmark,
    compile_cache,
    evaluate,
    profile,
    repair,
    resolve_host,
    tune,
    verify,
)
from modelrace.tasks.models import train
from modelrace.tasks.regressions import rematch


@flow(name="host", persist_result=False)
def host(store: str, order: str) -> None:
    """One pool's part of a run.

    Args:
        store: The run's store.
        order: The name of what is asked, in the store's orders folder.
    """
    with supervised():
        opened = find_store(store, order)
        with Reporter(opened, order) as reporter:
            require_parent()
            taken = orders.read_order(opened, order)
            run = Run.join(taken.run_id, taken.started_at, taken.suite, opened, taken.pool)
            with run_log(run), launchers.held():
                taken = download_artifacts(run, taken)
                if taken.training:
                    log = run.log_file(f"{taken.number}-train")
                    reporter.trained(train(run, taken.training, log).folder)
                for race in taken.races:
                    if not stored_race(opened, run.race_id(race.number)):
                        # Not as a subflow, which couldn't start while the server is down.
                        threads = race.threads or available_cores()
                        with launchers.frugal(race.entries[0].prepared.is_large):
                            race_on_host.fn(run, race.entries, threads, race.number)
                        keep_logs(run)


@flow(
    name="race-on-host",
    flow_run_name="race {number} on this host",
    validate_parameters=False,
    persist_result=False,
)
def race_on_host(run: Run, entries: list[Entry], threads: int, number: int) -> list[Row]:
    """Everything that depends on the host. Its results are stored before it ends."""
    entries = resolve_host(run, entries)
    entries = within_cores(entries, threads)
    entries = [export(run, entry) for entry in entries]
    entries = _compile_and_verify(run, entries, threads)
    if has_more_inputs(entries[0]):
        entries = evaluate(run, entries, threads)
    entries = [repair(run, e, entries[0], threads) if needs_repair(e) else e for e in entries]
    if run.suite.tune:
        entries = _tune_and_verify(run, entries, threads)
    raced = benchmark(run, entries, threads)
    if run.suite.profile:
        profiled = [profile(run, entry, threads) for entry in raced.entries]
        raced = dataclasses.replace(raced, entries=profiled)
    with uninterrupted():
        rows = aggregate(run, raced, number)
    if run.suite.compare:
        pairs = pair_up(History(run.store), rows)
        rematch(run, [pair for pair in pairs if pair.needs_rematch])
    return rows


def _tune_and_verify(run: Run, entries: list[Entry], threads: int) -> list[Entry]:
    pairs = [tune(run, e, threads) if is_tunable(e) else [e] for e in entries]
    tuned = _compile_and_verify(run, [entry for pair in pairs for entry in pair[1:]], threads)
    if tuned and has_more_inputs(entries[0]):
        tuned = evaluate(run, [entries[0], *tuned], threads)[1:]
    proved = {entry.name: entry for entry in tuned}
    return [proved.get(entry.name, entry) for pair in pairs for entry in pair]


def _compile_and_verify(run: Run, entries: list[Entry], threads: int) -> list[Entry]:
    entries = [compile_cache(run, e, threads) if needs_compiling(e) else e for e in entries]
    return [verify(run, e, threads) if e.ok and not e.verified else e for e in entries]
