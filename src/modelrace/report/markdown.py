"""Results as Markdown. Users' text stays text."""

import re
from collections.abc import Sequence

from modelrace.report.summary import Summary, summaries
from modelrace.store.tables import Row

_MARKUP = re.compile(r"([\\`*_\[\]<>|#!~&])")


def results_as_markdown(rows: Sequence[Row]) -> str:
    return "\n\n".join(block for summary in summaries(rows) for block in _blocks(summary)) + "\n"


def _blocks(summary: Summary) -> list[str]:
    table = summary.table
    rules = [":--"] * len(table.words) + ["--:"] * len(table.figures)
    lines = [_line([*table.words, *table.figures]), f"|{'|'.join(rules)}|", *map(_line, table.rows)]
    return [
        f"### {_text(summary.title)}",
        *(f"**{_text(verdict)}**" for verdict in summary.verdicts),
        *map(_text, summary.about),
        *(["\n".join(lines)] if table.rows else []),
        "\n".join(f"- {_text(note)}" for note in summary.notes),
    ]


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\1", " ".join(text.split()))
