"""modelrace project"""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from modelrace.cli import flags, output
from modelrace.errors import BadInput


def project(
    what: Annotated[str | None, Parameter(name="TARGET|RUN")] = None,
    /,
    *,
    listing: Annotated[bool, Parameter(name="--list")] = False,
    devices: str | None = None,
    precision: str | None = None,
    runtime: str | None = None,
    method: str | None = None,
    max_latency_ms: str | None = None,
    grid_intensity: str | None = None,
    hardware: str | None = None,
    measurements: str | None = None,
    baseline_device: str | None = None,
    baseline_ms: str | None = None,
    size_bytes: str | None = None,
    model: flags.Model = flags.Model(),  # noqa: B008 - it is frozen
    inputs: str | None = None,
    batch_size: str | None = None,
    to: str | None = None,
    store: flags.Store = None,
    json: flags.Json = False,
) -> int:
    """Project a model onto edge hardware: latency with a range, fit, energy and carbon.

    Parameters
    ----------
    what
        A target, as for run, or a run's id. By default, the latest run.
    listing
        Show the hardware table instead.
    devices
        A comma list. By default, all.
    precision
        A comma list of fp32, fp16, bf16, fp8 and int8. By default the model's, or the next lower.
    runtime
        Such as tensorrt. By default, each that has been measured on the device.
    method
        measured, calibrated, roofline or peak-ratio. By default, the best that there is.
    max_latency_ms
        Your latency budget.
    grid_intensity
        Grams of CO2e for a kWh (400).
    hardware
        A CSV of your own devices.
    measurements
        A CSV of your own latencies.
    baseline_device
        With no model: the device on which --baseline-ms was measured, in --precision.
    baseline_ms
        With no model: the latency to scale by the ratio of peaks.
    size_bytes
        With no model: the size of its weights.
    inputs
        Example inputs: an .npz or .safetensors file, or file.py:CALLABLE.
    batch_size
        Replaces the first axis of every input. A comma list is a sweep.
    to
        Also write the charts, to a file that ends in .html, .png or .svg.
    """
    from modelrace.edge.request import Request, is_target, run_projection
    from modelrace.report import edge, terminal

    file = _chart_file(to) if to else None
    table = {"devices": devices, "hardware": hardware}
    options: dict[str, Any] = {
        "precision": precision,
        "runtime": runtime,
        "method": method,
        "max_latency_ms": max_latency_ms,
        "grid_intensity": grid_intensity,
        "measurements": measurements,
        "baseline_device": baseline_device,
        "baseline_ms": baseline_ms,
        "size_bytes": size_bytes,
    }
    shapes_a_model = not model.is_default or inputs or batch_size
    if listing:
        if what or shapes_a_model or any(options.values()):
            raise BadInput("--list shows the table. It takes --devices, --hardware and --to.")
        projected, listed = None, Request.of(table).chosen()
        rows, sheets = [device.model_dump() for device in listed], [edge.device_sheet(listed)]
    else:
        if shapes_a_model and not is_target(what):
            raise BadInput("Flags that shape a model go with a target, and not with a run.")
        own = {"inputs": inputs, "batch_size": batch_size}
        with model.trusted():
            subject = model.suite(what, own) if what and is_target(what) else what
            projected = run_projection(subject, store, table | options)
        rows, sheets = projected.rows, edge.sheets(projected)
        listed = list(projected.question.devices)
    output.print_json(rows) if json else terminal.print_sheets(sheets)
    if file:
        from modelrace.report.edge_page import as_file
        from modelrace.store.files import write_atomically

        write_atomically(file.absolute(), as_file(projected, listed, file.suffix.lower()[1:]))
        output.note(f"Wrote {file}")
    return 0


def _chart_file(to: str) -> Path:
    from modelrace.spec.targets import user_path

    file = user_path(to)
    if file.suffix.lower() not in (".html", ".png", ".svg") or file.is_dir():
        raise BadInput(f"Give --to a file that ends in .html, .png or .svg, not {to}.")
    return file
