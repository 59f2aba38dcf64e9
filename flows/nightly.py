"""The scheduled race."""

import contextlib
from typing import Any

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.runtime import flow_run
from prefect.states import Completed

from modelrace.errors import ModelraceError, RunIncomplete, one_line
from modelrace.flows.race import run_suite
from modelrace.history.comparison import Alarm
from modelrace.orchestration.alerts import raise_alarm
from modelrace.orchestration.missed_schedules import later_night_due
from modelrace.orchestration.supervision import given_name, supervised
from modelrace.store.tables import Row
from modelrace.suite import pools
from modelrace.suite.load import load_suite
from modelrace.suite.spec import Suite

SAMPLE = pools.DEFINITIONS / "nightly.yaml"


def _run_name() -> str:
    return given_name() or f"night of {flow_run.scheduled_start_time:%Y-%m-%d %H:%M %Z}"


@flow(name="nightly", flow_run_name=_run_name, persist_result=False)
def nightly(suite: Suite | None = None, store: str | None = None) -> list[Row] | State[Any]:
    """Race a suite on the fleet, and look for regressions. Of missed nights, one is made up.

    Args:
        suite: The models to race, and how. By default, a small sample.
        store: A folder or s3://BUCKET/PREFIX that every host can reach. By default, the worker's.
    """
    if later := later_night_due():
        return Completed(
            name="Skipped", message=f"The run of {later:%Y-%m-%d %H:%M %Z} is due too."
        )
    with supervised():
        try:
            suite = load_suite(suite or SAMPLE, {"fleet": True, "compare": True})
            return run_suite(suite, store)
        except RunIncomplete:
            raise
        except Exception as error:
            if suite:  # a night that breaks is as silent as a good one, unless someone is told
                with contextlib.suppress(ModelraceError):
                    alarm = Alarm("nothing-measured", "the run broke off")
                    raise_alarm(suite, alarm, [one_line(error)], {})
            raise
