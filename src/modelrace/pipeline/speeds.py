"""From a race's turns to each contestant's speed and speed-up."""

import statistics
from dataclasses import replace

import numpy as np

from modelrace.engines import lineup
from modelrace.kinds import registry as kinds
from modelrace.pipeline.benchmark import Raced
from modelrace.pipeline.records import Entry
from modelrace.race.statistics import latency_of
from modelrace.store.result_row import ResultRow


def control_of(raced: Raced, entry: Entry) -> Entry:
    """Eager in the entry's own environment, if that finished."""
    own = entry.setting if entry.setting.beside else lineup.own_control(entry.setting)
    return next((e for e in raced.entries if e.setting == own and e.ok), raced.entries[0])


def with_speed(row: ResultRow, raced: Raced, entry: Entry) -> ResultRow:
    assert row.batch_size is not None
    turns, peaks = raced.record.kept, raced.record.peaks[entry.name]
    latency, starts = latency_of(turns, entry.name), raced.record.starts[entry.name]
    on_device = [peak.device_bytes for peak in peaks if peak.device_bytes is not None]
    compute_ms = [peak.compute_ms for peak in peaks if peak.compute_ms]
    leaks = [peak.leak_bytes_per_call for peak in peaks if peak.leak_bytes_per_call]
    of_control = raced.record.peaks.get(raced.entries[0].name, ())
    preprocess_ms = [peak.preprocess_ms for peak in of_control if peak.preprocess_ms]
    postprocess_ms = [peak.postprocess_ms for peak in of_control if peak.postprocess_ms]
    call_ms = 1e3 / latency.calls_per_s if entry.setting.concurrent else latency.p50_ms
    row = replace(
        row,
        latency_p50_ms=latency.p50_ms,
        latency_mean_ms=latency.mean_ms,
        latency_p90_ms=latency.p90_ms,
        latency_p99_ms=latency.p99_ms,
        preprocess_ms=statistics.median(preprocess_ms) if preprocess_ms else None,
        postprocess_ms=statistics.median(postprocess_ms) if postprocess_ms else None,
        real_time_factor=_real_time_factor(raced, entry),
        samples=latency.samples,
        processes=len(starts),
        warmup_calls=statistics.median_low(start.warmup_calls for start in starts),
        throughput_per_s=row.batch_size * latency.calls_per_s,
        requests=starts[0].requests,
        gflops_per_s=None if row.flops is None else row.flops / call_ms / 1e6,
        load_ms=statistics.median(start.load_ms for start in starts),
        first_call_ms=statistics.median(start.first_call_ms for start in starts),
        peak_rss_bytes=max(peak.rss_bytes for peak in peaks),
        leak_bytes_per_call=round(statistics.median(leaks))
        if 2 * len(leaks) > len(peaks)
        else None,
        peak_device_bytes=max(on_device, default=None),
        gpu_memory_bytes=raced.record.gpu_memory_of(entry.name),
        compute_p50_ms=statistics.median(compute_ms) if compute_ms else None,
    )
    return _with_token_rates(_with_speedups(row, raced, entry), raced, entry)


def with_refused_speedup(row: ResultRow, raced: Raced, entry: Entry) -> ResultRow:
    """What a looser gate would gain. A mismatch has no other time."""
    if not (
        entry.near_miss and (ratio := raced.speedup(entry.name, control_of(raced, entry).name))
    ):
        return row
    return replace(
        row,
        refused_speedup=ratio.value,
        refused_speedup_low=ratio.low,
        refused_speedup_high=ratio.high,
    )


def _real_time_factor(raced: Raced, entry: Entry) -> float | None:
    """The time that it took, over the duration of the clips that it was given."""
    snapshot = entry.prepared.snapshot
    if not (snapshot and kinds.get(snapshot.kind).lengths_are_ms):
        return None
    own = [turn for turn in raced.record.kept if turn.contestant == entry.name]
    audio_ms = sum(snapshot.timed_lengths[item] for turn in own for item in turn.items)
    return sum(turn.timed_ms for turn in own) / audio_ms if audio_ms else None


def _with_speedups(row: ResultRow, raced: Raced, entry: Entry) -> ResultRow:
    setting = entry.setting
    if ratio := raced.speedup(entry.name, control_of(raced, entry).name):
        row = replace(
            row,
            speedup=ratio.value,
            speedup_low=ratio.low,
            speedup_high=ratio.high,
            latency_change_pct=None if setting.concurrent else (1 / ratio.value - 1) * 100,
        )
    installed = replace(setting, release="", tuned=()).name
    rival = setting.release and not setting.tuned
    if rival and (ratio := raced.speedup(entry.name, installed)):
        row = replace(
            row,
            release_speedup=ratio.value,
            release_speedup_low=ratio.low,
            release_speedup_high=ratio.high,
        )
    return row


def _with_token_rates(row: ResultRow, raced: Raced, entry: Entry) -> ResultRow:
    if not (entry.verified and entry.verified.tokens):
        return row
    assert row.batch_size and row.latency_p50_ms
    own = [turn for turn in raced.record.kept if turn.contestant == entry.name]
    first_ms = np.concatenate([turn.first_token_ms for turn in own])
    rest_ms = np.concatenate([turn.latencies_ms for turn in own]) - first_ms
    count = len(entry.verified.tokens)
    ttft_ms = float(np.median(first_ms))
    tpot_ms = float(np.median(rest_ms)) / (count - 1) if count > 1 else None
    return replace(
        row,
        output_tokens=count,
        ttft_ms=ttft_ms,
        tpot_ms=tpot_ms,
        prompt_tokens_per_s=row.batch_size * (row.input_tokens or 0) * 1e3 / ttft_ms,
        decode_tokens_per_s=row.batch_size * 1e3 / tpot_ms if tpot_ms else None,
        latency_per_token_ms=row.latency_p50_ms / ((row.input_tokens or 0) + count),
        tokens_per_s=row.batch_size * count * 1e3 / row.latency_p50_ms,
    )
