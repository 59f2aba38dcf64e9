"""What is said of projections and devices. A projected figure has a ~ and two digits."""

from collections.abc import Sequence

from modelrace import units
from modelrace.edge.hardware import CAVEAT, Device
from modelrace.edge.methods import MEASURED
from modelrace.edge.projection import Question
from modelrace.edge.request import Projected
from modelrace.report.cells import Cells
from modelrace.report.markdown import escaped, table_as_markdown
from modelrace.report.summary import Sheet
from modelrace.store.tables import Row

_UNKNOWN = "?"
_MIXED = "Rows differ in precision. To compare devices, give one --precision."
_FITS = {True: "yes", False: "no", None: _UNKNOWN}
_SPECIFICATIONS = {
    "int8 TOPS": "int8",
    "fp16 TFLOPS": "fp16",
    "fp32 TFLOPS": "fp32",
}


def sheets(projected: Projected) -> list[Sheet]:
    return [_sheet(rows, projected.question) for rows in projected.tables]


def device_sheet(devices: Sequence[Device]) -> Sheet:
    rows = [
        [
            device.device,
            device.unit or _UNKNOWN,
            device.source_kind or _UNKNOWN,
            *(
                "none" if precision in device.lacks else _exactly(device.peak_tops(precision))
                for precision in _SPECIFICATIONS.values()
            ),
            *map(_exactly, (device.memory_gb, device.bandwidth_gb_s, device.power_w)),
        ]
        for device in devices
    ]
    figures = [*_SPECIFICATIONS, "memory GB", "GB/s", "W"]
    notes = [
        f"Peaks are dense, and {_UNKNOWN} is unknown. {CAVEAT}",
        "Watts are of different kinds. --json has each device's, with its sources and caveats.",
    ]
    return Sheet("Edge hardware", Cells(["device", "unit", "source"], figures, rows), notes)


def projections_as_markdown(projected: Projected) -> str:
    return "\n".join(
        f"### {escaped(sheet.title)}\n\n{table_as_markdown(sheet.table)}\n\n"
        + "".join(f"- {escaped(note)}\n" for note in sheet.notes)
        for sheet in sheets(projected)
    )


def _title(rows: Sequence[Row]) -> str:
    model, shapes = rows[0]["model"], rows[0]["input_shapes"]
    subject = f"{model}, {units.shapes(shapes)}" if model else "The baseline"
    if tokens := rows[0]["output_tokens"]:
        subject += f", a whole generation of {units.plural(tokens, 'token')}"
    return f"{subject}, projected onto edge hardware"


def _sheet(rows: Sequence[Row], question: Question) -> Sheet:
    said = dict.fromkeys(note for row in rows for note in _notes(row))
    numbers = {note: number for number, note in enumerate(said, 1)}
    budget = [f"in {question.budget_ms:g} ms"] if question.budget_ms else []
    cells = [
        [
            row["device"],
            row["precision"],
            row["runtime"] or units.NOT_MEASURED,
            row["method"] or units.NOT_MEASURED,
            _FITS[row["fits"]],
            *(row["in_budget"] or units.NOT_MEASURED for _ in budget),
            _latency(row),
            _range(row),
            _about(row["energy_mj"]),
            _about(row["carbon_g"] and row["carbon_g"] * 1e6),
            ",".join(str(numbers[note]) for note in _notes(row)),
        ]
        for row in rows
    ]
    words = ["device", "precision", "runtime", "method", "fits", *budget]
    figures = ["ms", "80% range", "mJ", "g CO2e/1M", "notes"]
    notes = [
        f"~ is projected, not measured. {CAVEAT}",
        *_needs(rows),
        *(
            [_MIXED]
            if len({row["precision"] for row in rows}) > len(question.precisions or [1])
            else []
        ),
        "Energy is the listed power times the latency. Carbon is for a million calls, at "
        f"{question.grid_g_per_kwh:g} g CO2e/kWh.",
        *(f"[{number}] {note}" for note, number in numbers.items()),
    ]
    return Sheet(_title(rows), Cells(words, figures, cells), notes)


def _needs(rows: Sequence[Row]) -> list[str]:
    needs = {
        row["precision"]: row["weights_bytes"] + (row["activation_bytes"] or 0)
        for row in rows
        if row["weights_bytes"] is not None
    }
    sizes = ", ".join(f"{units.size(size)} in {precision}" for precision, size in needs.items())
    return [f"To fit, it needs {sizes}, besides the system and the runtime."] if needs else []


def _notes(row: Row) -> list[str]:
    return row["note"].split(" | ") if row["note"] else []


def _latency(row: Row) -> str:
    return (units.figure if row["method"] == MEASURED else _about)(row["latency_ms"])


def _range(row: Row) -> str:
    if row["method"] in (None, MEASURED):
        return units.NOT_MEASURED
    return f"{units.rough(row['latency_low_ms'])}-{units.rough(row['latency_high_ms'])}"


def _about(value: float | None) -> str:
    return units.NOT_MEASURED if value is None else f"~{units.rough(value)}"


def _exactly(value: float | None) -> str:
    return _UNKNOWN if value is None else f"{value:g}"
