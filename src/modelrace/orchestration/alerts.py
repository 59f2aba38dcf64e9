"""Reporting a run's regressions: in the UI, as events, and through a notification block."""

import asyncio
import inspect
from collections.abc import Sequence
from typing import Any

from prefect.blocks.abstract import NotificationBlock
from prefect.blocks.core import Block
from prefect.events import emit_event

from modelrace.errors import BadInput, ModelraceError, one_line
from modelrace.history import rules
from modelrace.history.baselines import History
from modelrace.history.comparison import Alarm, check
from modelrace.orchestration.ui_artifacts import publish_text
from modelrace.pipeline.records import Run
from modelrace.redaction import redacted
from modelrace.report.changes import changes_as_markdown, sentence
from modelrace.store.tables import Row
from modelrace.suite.spec import Suite

_MOST_TOLD = 20


def report_regressions(run: Run, rows: Sequence[Row]) -> Alarm | None:
    """The hosts have raced their rematches by now."""
    found, alarm = check(History(run.store), rows)
    publish_text("changes", f"Changes in run {run.id}", changes_as_markdown(found))
    lines = [sentence(each) for each in found if each["outcome"] == rules.REGRESSION]
    more = [f"All of it: modelrace compare {run.id} --store {run.store.address}"]
    counts = {outcome: sum(f["outcome"] == outcome for f in found) for outcome in rules.OUTCOMES}
    payload = {"run_id": run.id, "store": run.store.address, "counts": counts}
    if alarm:
        raise_alarm(run.suite, alarm, [*lines[:_MOST_TOLD], *more], payload)
    else:
        _emit("passed", run.suite, payload)
    return alarm


def raise_alarm(suite: Suite, alarm: Alarm, lines: Sequence[str], payload: dict[str, Any]) -> None:
    lines, problem = [redacted(line) for line in lines], alarm.words
    _emit(alarm.event, suite, payload | {"problem": problem, "details": lines})
    if suite.notify:
        try:
            sent = notifier(suite.notify).notify(
                "\n".join(lines), f"modelrace: {suite.label}: {problem}"
            )
            if inspect.iscoroutine(sent):
                asyncio.run(sent)
        except Exception as error:
            cause = one_line(error)
            raise ModelraceError(f"{problem}, and {suite.notify} wasn't told: {cause}") from error


def notifier(name: str) -> Any:
    import prefect.blocks.notifications  # noqa: F401 - it registers the kinds of block

    try:
        block = Block.load(name)
    except (ValueError, KeyError) as error:
        raise BadInput(f"Can't load the block {name} to notify: {one_line(error)}") from error
    if not isinstance(block, NotificationBlock):
        raise BadInput(f"{name} is not a notification block.")
    return block


def _emit(event: str, suite: Suite, payload: dict[str, Any]) -> None:
    resource = {"prefect.resource.id": "modelrace.watch", "prefect.resource.name": suite.label}
    emit_event(f"modelrace.{event}", resource, payload=payload)
