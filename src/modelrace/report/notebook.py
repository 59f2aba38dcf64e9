"""A run's rows as a DataFrame that a notebook shows as the race's table and verdict."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from modelrace.report.summary import Summary
from modelrace.report.templates import filled

if TYPE_CHECKING:
    import pandas as pd


def shown_as(frame: "pd.DataFrame", summaries: Sequence[Summary]) -> "pd.DataFrame":
    """It stays a plain DataFrame. One that is made from it, or gains a column, shows as usual."""
    shape, usual = frame.shape, type(frame)._repr_html_  # type: ignore[attr-defined,unused-ignore]

    def as_html() -> str | None:
        is_whole = frame.shape == shape
        return filled("notebook.html", summaries=summaries) if is_whole else usual(frame)

    object.__setattr__(frame, "_repr_html_", as_html)
    return frame
