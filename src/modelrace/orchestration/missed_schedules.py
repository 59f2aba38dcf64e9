"""Finding out whether a scheduled run has been overtaken by a later one."""

from datetime import UTC, datetime
from typing import Any

from prefect.client.orchestration import get_client
from prefect.client.schemas import filters
from prefect.context import FlowRunContext

from modelrace.suite.spec import Suite


def later_night_due() -> datetime | None:
    """After an outage Prefect starts every run that it missed, and all would measure today."""
    context = FlowRunContext.get()
    own = context and context.flow_run
    if not (own and own.deployment_id and own.expected_start_time):
        return None
    due = filters.FlowRunFilter(
        deployment_id=filters.FlowRunFilterDeploymentId(any_=[own.deployment_id]),
        expected_start_time=filters.FlowRunFilterExpectedStartTime(
            after_=own.expected_start_time, before_=datetime.now(UTC)
        ),
    )
    with get_client(sync_client=True) as client:
        runs = client.read_flow_runs(flow_run_filter=due)
    times = [
        run.expected_start_time
        for run in runs
        if run.expected_start_time and run.expected_start_time > own.expected_start_time
        if run.state and not (run.state.is_cancelled() or run.state.is_cancelling())
        if _settings(run.parameters) == _settings(own.parameters)
    ]
    return max(times, default=None)


def _settings(parameters: dict[str, Any]) -> tuple[Suite | None, str | None]:
    """Validated, since a run that has started has its defaults filled in."""
    suite = parameters.get("suite")
    return suite and Suite.model_validate(suite), parameters.get("store")
