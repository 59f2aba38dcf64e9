"""The operators that a profiled contestant spends most time in."""

from collections.abc import Iterator, Sequence

from modelrace import units
from modelrace.report import terminal
from modelrace.report.cells import Cells
from modelrace.store.tables import Row

_TOP = 20


def print_profiles(results: Sequence[Row], operators: Sequence[Row]) -> None:
    for result in results:
        found = list(tops(result, operators, _TOP))
        for title, cells in found:
            terminal.print_cells(title, cells)
        if found:
            terminal.console().print(f"Chrome trace: {result['trace_uri']}\n", soft_wrap=True)


def tops(result: Row, operators: Sequence[Row], count: int) -> Iterator[tuple[str, Cells]]:
    """A title and a table, for the CPU and for the device."""
    own = [row for row in operators if row["contestant_id"] == result["contestant_id"]]
    for column, where in (("cpu_ms", "CPU"), ("device_ms", "device")):
        if not (timed := sorted((row for row in own if row[column]), key=lambda row: -row[column])):
            continue
        total_ms = sum(row[column] for row in timed)
        cells = [
            [
                *(row["operator"], row["input_shapes"], f"{row['calls']:g}"),
                *(units.figure(row[column]), f"{row[column] / total_ms:.1%}"),
            ]
            for row in timed[:count]
        ]
        shapes = units.shapes(result["input_shapes"])
        what = f"{result['contestant']} on {result['model']}, input {shapes}"
        headings = ["operator", "input shapes"], ["calls", f"{where} ms", "share"]
        yield f"{what}: top operators by {where} time", Cells(*headings, cells)
