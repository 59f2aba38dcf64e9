"""Comparing runs, accepting baselines and listing a store's history."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelrace.errors import BadInput
from modelrace.history import series, timeline
from modelrace.history.baselines import History
from modelrace.history.comparison import (
    Alarm,
    alarm,
    damage_alarm,
    findings,
    pair_up,
    thresholds_of,
)
from modelrace.runner.telemetry import NO_TELEMETRY
from modelrace.store.layout import Store
from modelrace.store.tables import Row, find_run, run_rows
from modelrace.store.unfinished import last_unfinished

if TYPE_CHECKING:
    import pandas as pd


def compare(
    run: str | None = None,
    *,
    against: str | None = None,
    threshold: float | None = None,
    accuracy_threshold: float | None = None,
    budget: float | None = None,
    again: bool = False,
    require_same_answers: bool | None = None,
    store: str | Path | None = None,
) -> "pd.DataFrame":
    """A run's findings against its baselines, or against another run, worst first."""
    import pandas as pd

    options = {"threshold": threshold, "accuracy_threshold": accuracy_threshold, "budget": budget}
    options["require_same_answers"] = require_same_answers
    return pd.DataFrame(compare_runs(Store.at(store), run, against, again, options)[0])


def compare_runs(
    store: Store, run: str | None, against: str | None, again: bool, options: Mapping[str, Any]
) -> tuple[list[Row], Alarm | None]:
    """The findings, and the alarm if there is one."""
    from modelrace.suite.load import load_suite

    run_id, other = find_run(store, run), against and find_run(store, against)
    if run_id == other:
        raise BadInput(f"Both name the run {run_id}. Give two different ones.")
    history, rows = History(store), run_rows(store, run_id)
    own = thresholds_of(rows)
    limits = {"threshold": own.cost, "accuracy_threshold": own.score}
    defaults = load_suite("builtin:tcn", limits | {"require_same_answers": own.same_answers})
    settings = load_suite(defaults, options)  # a suite, for its validation
    earlier = run_rows(store, other) if other else None
    pairs = pair_up(history, rows, earlier)
    if any(pair.needs_rematch if again else pair.awaits_rematch for pair in pairs):
        os.environ.update(NO_TELEMETRY)  # Prefect reads these as it is imported
        from modelrace.flows.compare import compare as rematches
        from modelrace.orchestration.server import prefect_api

        with prefect_api():
            rematches(run_id, other, settings, store.address, again)
        pairs = pair_up(history, rows, earlier)
    found = findings(pairs, settings.thresholds)
    raised = damage_alarm(history, rows, other) or alarm(rows, found, needs_comparison=True)
    # The run before a crashed one would pass in its place.
    if not run and (last := last_unfinished(store, run_id)) and last.error:
        raised = Alarm("nothing-measured", f"{last}. These findings are of run {run_id}")
    return found, raised


def accept_run(
    store: Store, run: str | None, model: str | None, engine: str | None, note: str | None
) -> list[Row]:
    run_id, history = find_run(store, run), History(store)
    rows = run_rows(store, run_id)
    known = [row for row in series.with_series(rows) if row["status"] == "ok"]
    lost = (pair for pair in pair_up(history, rows) if pair.after["status"] != "ok")
    known += [pair.before | {"status": pair.after["status"]} for pair in lost]
    if not (known := timeline.chosen(known, model, engine)):
        raise BadInput(f"Run {run_id} measured nothing, so there is nothing to accept.")
    history.accept(run_id, [row["series"] for row in known], note)
    return [
        {"run_id": run_id, "description": series.describe(row)}
        | {column: row[column] for column in ("series", "model", "contestant", "status")}
        for row in known
    ]


def history_rows(store: Store, model: str | None, engine: str | None, last: int) -> list[Row]:
    history = History(store)
    if model is None:
        return timeline.overview(history, engine)
    return timeline.timelines(history, timeline.chosen(history.latest(), model, engine), last)
