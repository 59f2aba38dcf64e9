"""Rematches for a run that is already stored."""

from prefect import flow

from modelrace.history.baselines import History
from modelrace.history.comparison import pair_up
from modelrace.orchestration.run_logs import run_log
from modelrace.orchestration.supervision import supervised
from modelrace.pipeline.records import Run
from modelrace.runner.launchers import launchers
from modelrace.store.layout import Store
from modelrace.store.tables import run_rows
from modelrace.suite.spec import Suite
from modelrace.tasks.regressions import rematch


@flow(name="compare", flow_run_name="compare {run_id}", persist_result=False)
def compare(run_id: str, against: str | None, settings: Suite, store: str, again: bool) -> None:
    """Of `settings`, only the budget, the time-out and the threshold count."""
    opened = Store.at(store)
    rows = run_rows(opened, run_id)
    pairs = pair_up(History(opened), rows, run_rows(opened, against) if against else None)
    run = Run.join(run_id, rows[0]["started_at"], settings, opened, "rematch")
    with supervised(), run_log(run), launchers.held():
        rematch(run, [p for p in pairs if (p.needs_rematch if again else p.awaits_rematch)])
