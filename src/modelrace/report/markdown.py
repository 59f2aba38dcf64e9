"""Results as Markdown. Users' text stays text."""

import re
from collections.abc import Sequence

from modelrace import units
from modelrace.report.cells import Cells
from modelrace.report.summary import Summary, summaries
from modelrace.store.tables import Row

_MARKUP = re.compile(r"([\\`*_\[\]<>|#!~&$@]|(?<=:)/(?=/)|(?<=www)\.|^[-+=])")


def results_as_markdown(rows: Sequence[Row]) -> str:
    return summaries_as_markdown(summaries(rows))


def summaries_as_markdown(shown: Sequence[Summary]) -> str:
    return "\n\n".join(block for summary in shown for block in _blocks(summary)) + "\n"


def run_as_markdown(rows: Sequence[Row]) -> str:
    """Which run this is."""
    commits = dict.fromkeys(units.commit(row["git_commit"]) for row in rows if row["git_commit"])
    of = f", of commit {', '.join(commits)}" if commits else ""
    return (
        f"Run {rows[0]['run_id']}{escaped(of)}, begun {rows[0]['started_at']:%Y-%m-%d %H:%M} UTC.\n"
    )


def failures_as_markdown(rows: Sequence[Row]) -> str:
    """A block of code that is indented has no fence for its text to close."""
    blocks = [
        f"{escaped(row['contestant'])} on {escaped(row['model'])}:\n\n"
        + "".join(f"    {line}\n" for line in row["command"].splitlines())
        for row in rows
        if row["command"]
    ]
    return "\n".join(["### To reproduce a failure\n", *blocks]) if blocks else ""


def table_as_markdown(table: Cells) -> str:
    rules = [":--"] * len(table.words) + ["--:"] * len(table.figures)
    heading = _line([*table.words, *table.figures])
    return "\n".join([heading, f"|{'|'.join(rules)}|", *map(_line, table.rows)])


def _blocks(summary: Summary) -> list[str]:
    return [
        f"### {escaped(summary.title)}",
        *(f"**{escaped(verdict)}**" for verdict in summary.verdicts),
        *map(escaped, summary.about),
        *([table_as_markdown(summary.table)] if summary.table.rows else []),
        *(table_as_markdown(table) for table in summary.more_tables if table.rows),
        *map(escaped, summary.evidence),
        "\n".join(f"- {escaped(note)}" for note in summary.notes),
    ]


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(escaped, cells))} |"


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\1", " ".join(text.split()))
