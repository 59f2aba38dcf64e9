"""A subject on each device, by the best method that the evidence allows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from modelrace import units
from modelrace.edge.cost_model import Group
from modelrace.edge.hardware import BYTES, Device
from modelrace.edge.methods import METHODS, PEAK_RATIO, Estimate, Methods, layers_ms
from modelrace.edge.subjects import Baseline, Subject
from modelrace.store.tables import Row

GRID_G_PER_KWH = 400.0
_MJ_PER_KWH = 3.6e9
_FALLBACKS = ("fp32", "fp16", "int8")


@dataclass(frozen=True)
class Question:
    devices: Sequence[Device]
    precisions: Sequence[str] = ()
    """By default the subject's own, or else the next lower that the device has."""
    runtime: str | None = None
    method: str | None = None
    grid_g_per_kwh: float = GRID_G_PER_KWH
    budget_ms: float | None = None


def project(subject: Subject, question: Question, methods: Methods) -> list[Row]:
    """By precision, and fastest first. Those that don't fit or have no figure come last."""
    rows = []
    for device in question.devices:
        for precision, said in _precisions(subject, device, question, methods):
            found: list[tuple[str | None, Estimate | None]]
            found = list(_estimates(subject, device, precision, question, methods))
            for runtime, estimate in found or [(question.runtime, None)]:
                row = _row(subject, device, precision, runtime, estimate, question)
                notes = estimate.notes if estimate else [_why_none(subject, row, device)]
                notes = [*said, *notes, *_on_fitting(row, device)]
                rows.append(row | {"note": " | ".join(notes) or None})
    return sorted(rows, key=_place)


def _place(row: Row) -> tuple[object, ...]:
    precision = list(BYTES).index(row["precision"])
    return row["latency_ms"] is None, precision, row["fits"] is False, row["latency_ms"] or 0


def _precisions(
    subject: Subject, device: Device, question: Question, methods: Methods
) -> list[tuple[str, list[str]]]:
    if question.precisions:
        return [(precision, []) for precision in question.precisions]
    own = subject.baseline.precision if subject.baseline else "fp32"
    lower = (each for each in _FALLBACKS if BYTES[each] <= BYTES[own])
    chosen = next((each for each in (own, *lower) if methods.has(device, each)), own)
    lacks = f"it has no {own}" if own in device.lacks else f"its {own} is unknown"
    stays = chosen == own or (own == "fp8" and own not in device.lacks)
    return [(own, [])] if stays else [(chosen, [lacks])]


def _estimates(
    subject: Subject, device: Device, precision: str, question: Question, methods: Methods
) -> Iterator[tuple[str | None, Estimate]]:
    """One for each runtime that there is evidence of. Else one that knows no runtime."""
    allowed, work = [question.method] if question.method else METHODS, subject.workload
    if precision in device.lacks:
        return
    found = False
    runtimes = [question.runtime] if question.runtime else methods.runtimes(device)
    for runtime in runtimes if work else ():
        assert work
        group = Group(device, precision, runtime)
        ways = (methods.measured(group, subject.model, work), methods.calibrated(group, work))
        if estimate := next((way for way in ways if way and way.method in allowed), None):
            found = True
            yield runtime, estimate
    if found:
        return
    estimate = methods.roofline(device, precision, work) if work else None
    if not (estimate and estimate.method in allowed):
        usable = subject.baseline if PEAK_RATIO in allowed else None
        estimate = _by_peaks(usable, device, precision, methods) if usable else None
        if estimate and work and estimate.latency_ms < layers_ms(work):
            too_fast = f"too low: its layers alone take about {units.rough(layers_ms(work))} ms"
            estimate = estimate.noting(too_fast) if question.method else None
    if estimate:
        unused = [f"not specific to {question.runtime}"] if question.runtime else []
        yield None, estimate.noting(*unused)


def peak_of(device: Device, precision: str) -> tuple[float | None, list[str]]:
    """For the peak ratio alone, int8's peak stands in for an fp8 one that is unknown."""
    if precision == "fp8" and not device.fp8_tflops and "fp8" not in device.lacks:
        return device.peak_tops("int8"), ["by int8's peak, and it may have no fp8"]
    return device.peak_tops(precision), []


def _by_peaks(
    baseline: Baseline, device: Device, precision: str, methods: Methods
) -> Estimate | None:
    given_ms = baseline.latency_ms
    if (baseline.where, baseline.precision) == (device.device, precision):
        return Estimate(PEAK_RATIO, given_ms, given_ms, given_ms, ("your baseline itself",))
    tops, notes = peak_of(device, precision)
    if not (tops and (baseline_tops := baseline.peak_tops())):
        return None
    start = f"{units.figure(baseline.latency_ms, 'ms')} at {units.figure(baseline_tops, 'TOPS')}"
    estimate = methods.peak_ratio(baseline.latency_ms, baseline_tops, tops)
    return estimate.noting(f"scaled from {start} ({baseline.where})", *notes)


def _why_none(subject: Subject, row: Row, device: Device) -> str:
    precision = row["precision"]
    if precision in device.lacks:
        return f"it has no {precision}"
    if not device.peak_tops(precision):
        return f"its {precision} peak is unknown; give it with --hardware"
    if not subject.workload and subject.baseline and not subject.baseline.peak_tops():
        return "the peak of the run's host is unknown; project on that host"
    return "the evidence doesn't allow the method or runtime that was asked for"


def _row(
    subject: Subject,
    device: Device,
    precision: str,
    runtime: str | None,
    estimate: Estimate | None,
    question: Question,
) -> Row:
    work, baseline, size = subject.workload, subject.baseline, BYTES[precision]
    weights_bytes = work.weights * size if work else None
    if not work and baseline and baseline.size_bytes:
        weights_bytes = baseline.size_bytes * size // BYTES[baseline.precision]
    activation_bytes = work.peak_activations * size if work else None
    memory_bytes = round(device.memory_gb * 1e9) if device.memory_gb else None
    fits = None
    if weights_bytes is not None and memory_bytes and precision not in device.lacks:
        fits = weights_bytes + (activation_bytes or 0) <= memory_bytes
    runs = fits is not False or device.streams_weights
    ms = (estimate.latency_ms, estimate.low_ms, estimate.high_ms) if estimate else (None,) * 3
    mj = [each * device.power_w if each and device.power_w else None for each in ms]
    return {
        "model": subject.model,
        "input_shapes": subject.input_shapes,
        "output_tokens": subject.output_tokens,
        "device": device.device,
        "precision": precision,
        "runtime": runtime,
        "method": estimate and estimate.method,
        **dict(zip(("latency_ms", "latency_low_ms", "latency_high_ms"), ms, strict=True)),
        "in_budget": _in_budget(estimate, question.budget_ms, runs),
        "fits": fits,
        "weights_bytes": weights_bytes,
        "activation_bytes": activation_bytes,
        "memory_bytes": memory_bytes,
        **dict(zip(("energy_mj", "energy_low_mj", "energy_high_mj"), mj, strict=True)),
        "power_kind": device.power_kind,
        "carbon_g": mj[0] and mj[0] / _MJ_PER_KWH * question.grid_g_per_kwh,
        "grid_g_per_kwh": question.grid_g_per_kwh,
        "source_kind": device.source_kind,
    }


def _in_budget(estimate: Estimate | None, budget_ms: float | None, runs: bool) -> str | None:
    if not (estimate and budget_ms):
        return None
    if not runs:
        return "no"
    return (
        "yes" if estimate.high_ms <= budget_ms else "no" if estimate.low_ms > budget_ms else "maybe"
    )


def _on_fitting(row: Row, device: Device) -> list[str]:
    if row["fits"] is False and row["latency_ms"]:
        streams = "the weights that don't fit are streamed in"
        return [streams if device.streams_weights else "the latency is as if it fitted"]
    return ["activations aren't counted"] if row["fits"] and not row["activation_bytes"] else []
