"""What the terminal's table has no column for, in a line for each contestant."""

from collections.abc import Sequence

from modelrace.report import units
from modelrace.report.verdict import control_name, is_unchecked
from modelrace.store.tables import Row

_METHODS = {"script": "scripted", "trace": "traced", "supplied": "your own export"}


def details(row: Row, race: Sequence[Row]) -> str:
    if row["status"] != "ok":
        return f"{row['status']}: {row['reason']}\n  log: {row['log_uri']}"
    parts = []
    if row["speedup"] is not None and row["contestant_id"] != row["control_id"]:
        several = len({other["control_id"] for other in race}) > 1
        against = f" against {control_name(row, race)}" if several else ""
        parts.append(f"latency {row['latency_change_pct']:+.0f}%{against}")
        if row["size_change_pct"] is not None:
            parts.append(f"size {row['size_change_pct']:+.1f}%")
    elif row["rank"] is None:
        parts.append(f"a control on torch {row['engine_version']}")
    if is_unchecked(row):
        parts.append("not checked for accuracy, so not ranked")
    if row["gflops_per_s"]:
        parts.append(units.figure(row["gflops_per_s"], "GFLOP/s"))
    if row["latency_per_token_ms"]:
        parts.append(f"{units.figure(row['latency_per_token_ms'], 'ms')} a token with the prompt's")
    if row["weight_dtype"]:
        parts.append(f"{row['weight_dtype']} weights")
    if row["metric"] == "top1" and row["accuracy"] is not None:
        samples = row["accuracy_samples"]
        parts.append(f"{round(row['accuracy'] * samples):,} of {samples:,} right")
    if row["compute_precision"] not in (None, row["precision"]):
        parts.append(f"computes in {row['compute_precision']}")
    if any(other["threads"] != row["threads"] for other in race):
        parts.append(f"ran on {units.plural(row['threads'], 'thread')}")
    if row["peak_device_bytes"] is not None:
        parts.append(f"{units.size(row['peak_device_bytes'])} on {row['device']}")
    if row["export_method"] in _METHODS:
        parts.append(_METHODS[row["export_method"]])
    if row["delegated_share"] is not None:
        parts.append(f"{row['delegated_share']:.0%} of operators delegated")
    if row["compile_ms"] is not None:
        compiled, loaded = (units.figure(row[name], "ms") for name in ("compile_ms", "load_ms"))
        parts.append(f"compiles in {compiled}, then loads in {loaded}")
    return ", ".join(parts) or "ok"
