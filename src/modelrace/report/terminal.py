"""Results in a terminal."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from modelrace.report import changes
from modelrace.report.cells import Cells
from modelrace.report.summary import Sheet, Summary, summaries
from modelrace.store.tables import Row

_STYLES = {"ok": "green", "ok, repaired": "green", "mismatch": "red", "failed": "red"}
_STYLES |= {"regression": "red", "improvement": "green", "cleared": "dim"}


def console() -> Console:
    """Users' text stays text, and nothing is wrapped or cut when the output is piped."""
    width = None if sys.stdout.isatty() else 10_000
    return Console(markup=False, emoji=False, highlight=False, width=width)


def table(left: Sequence[str], right: Sequence[str] = ()) -> Table:
    """An empty table: columns of words, then columns of figures."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in left:
        grid.add_column(heading, overflow="fold")
    for heading in right:
        grid.add_column(heading, justify="right", overflow="fold")
    return grid


def print_rows(rows: Sequence[Row]) -> None:
    """Rows of words, under their keys."""
    grid = table(list(rows[0]))
    for row in rows:
        grid.add_row(*row.values())
    console().print(grid)


def print_results(rows: Sequence[Row]) -> None:
    print_summaries(summaries(rows))


def print_summaries(shown: Sequence[Summary]) -> None:
    out = console()

    def paragraph(lines: Sequence[str], style: str = "") -> None:
        for line in lines:
            out.print(line, style=style, soft_wrap=True)
        if lines:
            out.print()

    for summary in shown:
        out.print(summary.title, style="bold", soft_wrap=True)
        paragraph(summary.about) if summary.about else out.print()
        for cells in (summary.table, *summary.more_tables):
            if cells.rows:
                out.print(_grid(cells))
                out.print()
        paragraph(summary.evidence)
        paragraph(summary.notes)
        paragraph(summary.verdicts, "bold")


def print_cells(title: str, cells: Cells) -> None:
    out = console()
    out.print(title, style="bold", soft_wrap=True)
    out.print(_grid(cells))
    out.print()


def print_sheets(sheets: Sequence[Sheet]) -> None:
    for sheet in sheets:
        print_cells(sheet.title, sheet.table)
        console().print(*sheet.notes, "", sep="\n", soft_wrap=True)


def print_changes(found: Sequence[Row]) -> None:
    out = console()
    for finding in changes.worth_saying(found):
        outcome = Text(finding["outcome"], _STYLES.get(finding["outcome"], "yellow"))
        out.print(Text.assemble(outcome, ": ", changes.sentence(finding)), soft_wrap=True)
    out.print(changes.tally(found), style="bold", soft_wrap=True)


def _grid(cells: Cells) -> Table:
    grid, headings = table(cells.words, cells.figures), [*cells.words, *cells.figures]
    for row in cells.rows:
        grid.add_row(
            *(
                Text(cell, _STYLES.get(cell, "yellow") if heading == "status" else "")
                for heading, cell in zip(headings, row, strict=True)
            )
        )
    return grid
