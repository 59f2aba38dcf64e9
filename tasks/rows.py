"""From a finished race to the rows of the results table."""

import json
import statistics
from pathlib import Path

from modelrace.engines import registry
from modelrace.race.parity import Parity
from modelrace.race.statistics import latency_of, speedup
from modelrace.report import units
from modelrace.runner.environment import git_commit, packages_in
from modelrace.store.tables import Row
from modelrace.tasks.benchmark import Raced
from modelrace.tasks.records import Entry, Prepared, Run


def contestant_id(race_id: str, name: str) -> str:
    return f"{race_id}-{name}"


def result_rows(run: Run, raced: Raced, race_id: str) -> list[Row]:
    """A row for each contestant, fastest first."""
    control = raced.entries[0]
    shared = _race_columns(run, raced, race_id) | _model_columns(control.prepared)
    if control.score and control.score.cut_texts:
        shared["scoring"] += f"; cut {units.plural(control.score.cut_texts, 'longer text')} to fit"
    rows = {}
    for entry in raced.entries:
        row = shared | _entry_columns(run, entry)
        row["contestant_id"] = contestant_id(race_id, entry.name)
        if entry.ok:
            row |= _speed_columns(raced, entry, row["batch_size"], row["flops"])
        rows[entry.name] = row
    if control_bytes := rows[control.name].get("artifact_bytes"):
        for row in rows.values():
            if "artifact_bytes" in row:
                row["size_change_pct"] = (row["artifact_bytes"] / control_bytes - 1) * 100

    finishers = [entry.name for entry in raced.entries if entry.ok]
    finishers.sort(key=lambda n: -rows[n]["speedup"] if control.ok else rows[n]["latency_p50_ms"])
    for rank, name in enumerate(finishers, 1):
        direct = speedup(raced.record.kept, name, finishers[0], via=control.name)
        rows[name] |= {"rank": rank, "tied_with_best": direct and direct.includes_one}
    return sorted(rows.values(), key=lambda row: row.get("rank", len(rows) + 1))


def _race_columns(run: Run, raced: Raced, race_id: str) -> Row:
    file = raced.entries[0].prepared.case.target.file
    return {
        "run_id": run.id,
        "race_id": race_id,
        "control_id": contestant_id(race_id, raced.entries[0].name),
        "environment_id": run.environment.id,
        "started_at": run.started_at,
        "host": raced.host,
        "pool": "local",
        "cpu_model": raced.cpu_model,
        "git_commit": git_commit(file.parent if file else Path.cwd()),
        "precision": "fp32",
        "device": "cpu",
        "threads": raced.threads,
        "tolerance": run.suite.tolerance,
        "noisy": raced.record.noisy,
    }


def _model_columns(prepared: Prepared) -> Row:
    case, snapshot = prepared.case, prepared.snapshot
    row: Row = {"model": case.name, "target": str(case.target), "batch_size": case.batch_size}
    row["sequence_length"] = case.sequence_length
    if snapshot is None:
        return row
    if scored := snapshot.scored:
        row |= {"data": scored.name, "data_digest": scored.digest, "metric": scored.metric}
        row["scoring"] = scored.method
    shapes = [spec.shape for spec in snapshot.behaviour.inputs]
    return row | {
        **snapshot.total.columns(),
        "weights": snapshot.weights,
        "cast_from": snapshot.cast_from,
        "model_revision": snapshot.revision,
        "code_digest": snapshot.code_digest,
        "weights_digest": snapshot.weights_digest,
        "input_shapes": json.dumps(shapes),
        "batch_size": snapshot.behaviour.batch_size,
        "sequence_length": snapshot.sequence_length,
        "model_args": json.dumps(snapshot.case.args, sort_keys=True),
        "task": snapshot.task,
        "training_id": snapshot.training_id,
        "snapshot_uri": str(snapshot.folder),
    }


def _entry_columns(run: Run, entry: Entry) -> Row:
    engine = registry.get(entry.engine)
    options = dict(engine.options)
    if entry.supplied:
        # An engine that compiles still applies its settings. The others' shape the export alone.
        options = {**(options if engine.compiles else {}), "artifact": str(entry.supplied)}
    row: Row = {
        "contestant": entry.name,
        "engine": entry.engine,
        "engine_version": run.environment.version_of(engine.package),
        "versions": json.dumps(run.environment.versions(engine.package) | _added_packages(entry)),
        "options": json.dumps(options, sort_keys=True),
        "status": entry.status,
        "reason": entry.reason,
        "log_uri": str(entry.log),
        "compile_ms": entry.compile_ms,
    }
    if entry.artifact and entry.exported:
        files = (entry.artifact.folder / name for name in entry.exported.files)
        row |= {
            "artifact_uri": str(entry.artifact.folder),
            "artifact_cached": entry.artifact.cached,
            "artifact_bytes": sum(file.stat().st_size for file in files),
            "weight_dtype": entry.exported.weight_dtype,
            "export_method": entry.exported.method,
            "delegated_share": entry.exported.delegated_share,
        }
    if entry.compiled:
        row["compiled_uri"] = str(entry.compiled.folder)
        row["compiled_cached"] = entry.compiled.cached
    if entry.verified:
        labels, parity = entry.verified.labels, entry.verified.parity
        parity += entry.score.parity if entry.score else Parity()
        row |= {
            "device": labels.device,
            "threads": labels.threads,
            "compute_precision": labels.compute_precision,
            "parity_inputs": entry.verified.inputs,
        }
        # One that went wrong only in the race would otherwise show the differences that passed.
        if parity.values and (parity.problem or entry.status != "mismatch"):
            row["max_abs_diff"] = parity.max_abs_diff
            row["mean_abs_diff"] = parity.mean_abs_diff
            row["max_rel_diff"] = parity.max_rel_diff
    if score := entry.score:
        row |= {
            "score": score.value,
            "accuracy": score.accuracy,
            "accuracy_samples": score.samples,
            "agreement": score.agreement,
        }
    return row


def _added_packages(entry: Entry) -> dict[str, str]:
    folder = entry.prepared.case.packages
    return packages_in([str(folder)]) if folder else {}


def _speed_columns(raced: Raced, entry: Entry, batch_size: int, flops: int | None) -> Row:
    turns, control = raced.record.kept, raced.entries[0].name
    latency, starts = latency_of(turns, entry.name), raced.record.starts[entry.name]
    row: Row = {
        "latency_p50_ms": latency.p50_ms,
        "latency_mean_ms": latency.mean_ms,
        "latency_p90_ms": latency.p90_ms,
        "latency_p99_ms": latency.p99_ms,
        "samples": latency.samples,
        "processes": len(starts),
        "warmup_calls": statistics.median_low(start.warmup_calls for start in starts),
        "throughput_per_s": batch_size * 1e3 / latency.mean_ms,
        "gflops_per_s": None if flops is None else flops / latency.p50_ms / 1e6,
        "load_ms": statistics.median(start.load_ms for start in starts),
        "first_call_ms": statistics.median(start.first_call_ms for start in starts),
        "peak_rss_bytes": max(raced.record.peak_rss_bytes[entry.name]),
    }
    if ratio := speedup(turns, entry.name, control, via=control):
        row |= {
            "speedup": ratio.value,
            "speedup_low": ratio.low,
            "speedup_high": ratio.high,
            "latency_change_pct": (1 / ratio.value - 1) * 100,
        }
    return row
