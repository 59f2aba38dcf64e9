"""A projection onto edge hardware, as a task for your own flows."""

from typing import TYPE_CHECKING, Any

from prefect import task

from modelrace.edge.request import run_projection
from modelrace.orchestration.ui_artifacts import publish_text
from modelrace.report.edge import projections_as_markdown
from modelrace.spec import trust

if TYPE_CHECKING:
    import pandas as pd


@task(name="project", persist_result=False)
def project_task(
    what: str | None = None,
    *,
    store: str | None = None,
    allow_pickle: bool = False,
    trust_remote_code: bool = False,
    **options: Any,
) -> "pd.DataFrame":
    """As `modelrace.project`. The table also goes to the flow run's artifacts."""
    with trust.granted(allow_pickle, trust_remote_code):
        projected = run_projection(what, store, options)
    publish_text("projection", "Projected onto edge hardware", projections_as_markdown(projected))
    return projected.frame()
