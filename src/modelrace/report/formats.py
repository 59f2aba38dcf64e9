"""A run's report in each of its formats."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelrace.errors import BadInput, unknown_name

if TYPE_CHECKING:
    from modelrace.store.layout import Store
    from modelrace.store.unfinished import Unfinished

Rows = Sequence[Mapping[str, Any]]

_BY_SUFFIX = {"html": "html", "htm": "html", "md": "markdown", "csv": "csv", "json": "json"}
_BY_SUFFIX["markdown"] = "markdown"


def format_of(named: str | None, file: Path | None) -> str:
    if named and named.lower() not in _BY_SUFFIX:
        raise unknown_name("format", named, set(_BY_SUFFIX.values()))
    key = (named or (file.suffix[1:] if file else "html")).lower()
    if key not in _BY_SUFFIX:
        raise BadInput(f"End {file} in .html, .md, .csv or .json, or give --format.")
    return _BY_SUFFIX[key]


def rendered(
    store: "Store", rows: list[dict[str, Any]], form: str, later: "Unfinished | None" = None
) -> str:
    """It shows the rematches that are stored, and races none. `later` didn't finish."""
    if form in ("csv", "json"):
        return as_csv(rows) if form == "csv" else as_json(rows) + "\n"
    from modelrace.history.baselines import History
    from modelrace.history.comparison import check, damage_alarm

    history = History(store)
    found, _ = check(history, rows)
    if form == "html":
        from modelrace.report.page import as_html

        return as_html(history, rows, found)
    from modelrace.report.changes import changes_as_markdown
    from modelrace.report.markdown import (
        escaped,
        failures_as_markdown,
        results_as_markdown,
        run_as_markdown,
    )

    blocks = []
    if later:
        heading = "The last run failed" if later.error else "The last run hasn't finished"
        blocks.append(f"### {heading}\n\n{escaped(f'T{str(later)[1:]}.')}\n")
        # In a pull request's summary, an earlier run's verdict would be taken for this one's.
        if later.error and later.id != rows[0]["run_id"]:
            return blocks[0]
    if alarm := damage_alarm(history, rows):
        blocks.append(f"### The comparison fails: {escaped(alarm.words)}\n")
    if found:
        blocks.append(f"### Since the baselines\n\n{changes_as_markdown(found)}")
    blocks += [results_as_markdown(rows), failures_as_markdown(rows), run_as_markdown(rows)]
    return "\n".join(filter(None, blocks))


def as_json(rows: Rows) -> str:
    return json.dumps(
        [{key: _plain(value) for key, value in row.items()} for row in rows], indent=1
    )


def as_csv(rows: Rows) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(rows[0])
    writer.writerows(map(_cell, row.values()) for row in rows)
    return output.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str) and (value[:1] in ("\t", "\r") or value.lstrip()[:1] in (*"=+-@",)):
        return f"'{value}"
    return _plain(value)


def _plain(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return None  # JSON has no word for infinity
    return value.isoformat() if isinstance(value, datetime) else value
