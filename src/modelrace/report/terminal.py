"""Results in a terminal."""

import sys
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from modelrace.engines.settings import PRECISIONS
from modelrace.report import units
from modelrace.report.details import details
from modelrace.report.verdict import races, verdict
from modelrace.store.tables import Row

_STYLES = {"ok": "green", "mismatch": "red", "failed": "red"}
_METRICS = {"top1": "top-1", "mae": "MAE", "miou": "mIoU"}
_RATES = {
    "text-classification": {"classified/s": "throughput_per_s"},
    "image-classification": {"classified/s": "throughput_per_s"},
    "text-generation": {"TTFT ms": "ttft_ms", "TPOT ms": "tpot_ms", "tokens/s": "tokens_per_s"},
}
WEIGHTS_WARNINGS = {"random": " (random weights)", "untrained head": " (untrained head)"}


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


def describe_cost(row: Row) -> str:
    parts = [units.plural(row["params"], "parameter")]
    if row["macs"] is not None:
        macs, flops = units.operations(row["macs"], "MAC"), units.operations(row["flops"], "FLOP")
        return ", ".join([*parts, macs, flops])
    if row["counted_macs"]:
        parts.append(f"at least {units.operations(row['counted_macs'], 'MAC')}")
    return f"{', '.join(parts)}; MACs not counted for {row['uncounted_ops']}"


def print_results(rows: Sequence[Row]) -> None:
    out = console()
    for race in races(rows):
        out.print(_title(race), style="bold", soft_wrap=True)
        if race[0]["params"] is not None:
            out.print(describe_cost(race[0]), soft_wrap=True)
        if race[0]["data"]:
            out.print(_describe_data(race), soft_wrap=True)
        out.print()
        out.print(_ranking(race))
        out.print()
        if len(devices := sorted({row["device"] for row in race}, key=str)) > 1:
            out.print(_by_device(race, devices))
            out.print()
        engines_by_details: dict[str, list[str]] = {}
        for row in race:
            engines_by_details.setdefault(details(row, race), []).append(row["contestant"])
        for line, engines in engines_by_details.items():
            out.print(f"{', '.join(engines)}: {line}", soft_wrap=True)
        for line in _texts(race):
            out.print(line, soft_wrap=True)
        out.print()
        out.print(verdict(race), style="bold", soft_wrap=True)
        if race[0]["noisy"]:
            out.print("Other work kept the CPUs busy. Stop it and run again.", soft_wrap=True)
        out.print()


def _title(race: Sequence[Row]) -> str:
    row = race[0]
    parts = [row["model"] + WEIGHTS_WARNINGS.get(row["weights"], "")]
    if row["output_tokens"]:
        tokens = f"{row['input_tokens']:,} + {row['output_tokens']:,} tokens"
        parts += [f"batch {row['batch_size']}", tokens]
    elif row["input_shapes"]:
        parts.append(f"input {units.shapes(row['input_shapes'])}")
    cast = f" (cast from {row['cast_from']})" if row["cast_from"] else ""
    precisions = "/".join(p for p in PRECISIONS if any(r["precision"] == p for r in race))
    parts += [precisions + cast, units.plural(row["threads"], "thread")]
    return f"{', '.join(parts)} on {row['host']} ({row['cpu_model']})"


def _describe_data(race: Sequence[Row]) -> str:
    row, count = race[0], max(row["accuracy_samples"] or 0 for row in race)
    size = f"{units.plural(count, 'sample')} of " if count else ""
    labels = "" if row["metric"] else ", without labels"
    return f"{size}{row['data']}{labels}: {row['scoring']}"


def _scores(row: Row) -> dict[str, str]:
    """The table's cells about the dataset, by heading."""
    cells = {}
    if row["metric"]:
        fraction = row["accuracy"] is not None
        text = units.share(row["accuracy"]) if fraction else units.score(row["score"])
        cells[_METRICS.get(row["metric"], "score")] = text
    if row["data"]:
        cells["agrees"] = units.share(row["agreement"])
    return cells


def _rates(row: Row) -> dict[str, str]:
    """The table's cells about the model's own unit of work, by heading."""
    columns = _RATES.get(row["task"], {})
    return {heading: units.figure(row[column]) for heading, column in columns.items()}


def _ranking(race: Sequence[Row]) -> Table:
    speeds = ["p50 ms", *_rates(race[0]), "speed-up (95%)"]
    grid = table(
        ["#", "engine", "status"],
        [*speeds, "size", "load ms", "memory", "max diff", *_scores(race[0])],
    )
    tie = sum(bool(row["tied_with_best"]) for row in race) > 1
    for row in race:
        difference = row["max_abs_diff"]
        grid.add_row(
            str(row["rank"] or "") + ("=" if tie and row["tied_with_best"] else ""),
            row["contestant"],
            Text(row["status"], _STYLES.get(row["status"], "yellow")),
            units.figure(row["latency_p50_ms"]),
            *_rates(row).values(),
            _speedup(row),
            units.size(row["artifact_bytes"]),
            units.figure(row["load_ms"]),
            units.size(row["peak_rss_bytes"]),
            units.NOT_MEASURED
            if difference is None
            else f"{difference:.1e}"
            if difference
            else "0",
            *_scores(row).values(),
        )
    return grid


def _speedup(row: Row) -> str:
    if row["speedup"] is None:
        return units.NOT_MEASURED
    if row["contestant_id"] == row["control_id"]:
        return "control"
    value, low, high = (units.ratio(row[f"speedup{end}"]) for end in ("", "_low", "_high"))
    return f"{value}x ({low}-{high})"


def _by_device(race: Sequence[Row], devices: Sequence[str]) -> Table:
    grid = table(["p50 ms"], devices)
    cells: dict[str, dict[str, str]] = {}
    for row in race:
        cell = units.figure(row["latency_p50_ms"]) if row["status"] == "ok" else row["status"]
        name = row["contestant"].removesuffix(f"@{row['device']}")
        cells.setdefault(name, {})[row["device"]] = cell
    for name, own in cells.items():
        grid.add_row(name, *(own.get(device, "") for device in devices))
    return grid


def _texts(race: Sequence[Row]) -> list[str]:
    writers: dict[str, list[str]] = {}
    for row in race:
        if row["generated_text"] is not None:
            writers.setdefault(row["generated_text"], []).append(row["contestant"])
    return [f"{', '.join(names)} wrote {text!r}" for text, names in writers.items()]
