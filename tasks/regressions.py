"""The tasks that compare a run with its baselines."""

from collections.abc import Sequence

from modelrace.history.comparison import Alarm, Pair
from modelrace.orchestration.alerts import report_regressions
from modelrace.orchestration.steps import step
from modelrace.pipeline.records import Run
from modelrace.pipeline.rematch import race_rematches
from modelrace.store.tables import Row


@step(task_run_name="rematch")
def rematch(run: Run, pairs: Sequence[Pair]) -> None:
    race_rematches(run, pairs)


@step(name="check-regressions", task_run_name="check-regressions")
def check_regressions(run: Run, rows: Sequence[Row]) -> Alarm | None:
    return report_regressions(run, rows)
