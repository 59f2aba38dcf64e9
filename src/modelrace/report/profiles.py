"""The operators that a profiled contestant spends most time in."""

from collections.abc import Sequence

from modelrace.report import terminal, units
from modelrace.store.tables import Row

_TOP = 20


def print_profiles(results: Sequence[Row], operators: Sequence[Row]) -> None:
    out = terminal.console()
    for result in results:
        own = [row for row in operators if row["contestant_id"] == result["contestant_id"]]
        if not own:
            continue
        shapes = units.shapes(result["input_shapes"])
        for column, where in (("cpu_ms", "CPU"), ("device_ms", "device")):
            timed = sorted((row for row in own if row[column]), key=lambda row: -row[column])
            if timed:
                title = f"{result['contestant']} on {result['model']}, input {shapes}"
                out.print(f"{title}: top operators by {where} time", style="bold", soft_wrap=True)
                out.print(_top(timed, column, where))
        out.print(f"Chrome trace: {result['trace_uri']}\n", soft_wrap=True)


def _top(timed: Sequence[Row], column: str, where: str) -> object:
    grid = terminal.table(["operator", "input shapes"], ["calls", f"{where} ms", "share"])
    total_ms = sum(row[column] for row in timed)
    for row in timed[:_TOP]:
        figures = f"{row['calls']:g}", units.figure(row[column]), f"{row[column] / total_ms:.1%}"
        grid.add_row(row["operator"], row["input_shapes"], *figures)
    return grid
