"""A training curve in a terminal."""

from collections.abc import Sequence

from modelrace import units
from modelrace.report import terminal
from modelrace.store.tables import Row


def print_epochs(rows: Sequence[Row]) -> None:
    out, last = terminal.console(), rows[-1]
    samples = units.plural(last["samples"], "sample")
    out.print(f"{last['model']} on {samples}, {last['device']}", style="bold", soft_wrap=True)
    out.print()
    headings = ["epoch", "loss", "accuracy", "eval loss", "eval accuracy", "data s", "step s"]
    grid = terminal.table([], headings)
    for row in rows:
        grid.add_row(
            str(row["epoch"]),
            units.score(row["loss"]),
            units.share(row["accuracy"]),
            units.score(row["eval_loss"]),
            units.share(row["eval_accuracy"]),
            units.figure(row["data_s"]),
            units.figure(row["step_s"]),
        )
    out.print(grid)
