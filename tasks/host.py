"""The tasks that depend on the host that races."""

from prefect import task

from modelrace.pipeline import resolve_host as hosts
from modelrace.pipeline.aggregate import store_race
from modelrace.pipeline.benchmark import Raced, race_entries
from modelrace.pipeline.compile_cache import compile_entry
from modelrace.pipeline.evaluate import score_entries
from modelrace.pipeline.profile import profile_entry
from modelrace.pipeline.records import Entry, Run
from modelrace.pipeline.repair import repair_entry
from modelrace.pipeline.tune import tune_entry
from modelrace.pipeline.verify import verify_entry
from modelrace.store.tables import Row


@task(name="resolve-host", task_run_name="resolve-host", persist_result=False)
def resolve_host(run: Run, entries: list[Entry]) -> list[Entry]:
    return hosts.resolve_host(run, entries)


@task(name="compile-cache", task_run_name="compile-cache {entry.name}", persist_result=False)
def compile_cache(run: Run, entry: Entry, threads: int) -> Entry:
    return compile_entry(run, entry, threads)


@task(task_run_name="verify {entry.name}", persist_result=False)
def verify(run: Run, entry: Entry, threads: int) -> Entry:
    return verify_entry(run, entry, threads)


@task(task_run_name="repair {entry.name}", persist_result=False)
def repair(run: Run, entry: Entry, control: Entry, threads: int) -> Entry:
    return repair_entry(run, entry, control, threads)


@task(task_run_name="tune {entry.name}", persist_result=False)
def tune(run: Run, entry: Entry, threads: int) -> list[Entry]:
    return tune_entry(run, entry, threads)


@task(task_run_name="evaluate", persist_result=False)
def evaluate(run: Run, entries: list[Entry], threads: int) -> list[Entry]:
    return score_entries(run, entries, threads)


@task(task_run_name="benchmark", persist_result=False)
def benchmark(run: Run, entries: list[Entry], threads: int) -> Raced:
    return race_entries(run, entries, threads)


@task(task_run_name="profile {entry.name}", persist_result=False)
def profile(run: Run, entry: Entry, threads: int) -> Entry:
    return profile_entry(run, entry, threads)


@task(task_run_name="aggregate", persist_result=False)
def aggregate(run: Run, raced: Raced, number: int) -> list[Row]:
    return store_race(run, raced, number)
