"""The tasks that make each contestant's artifact."""

from collections.abc import Iterable
from dataclasses import replace

from modelrace.engines import registry
from modelrace.orchestration.steps import made_from, step
from modelrace.pipeline.export import export_entry, export_task, is_portable
from modelrace.pipeline.quantize import (
    needs_calibration,
    offered_recipes,
    quantize_entry,
    write_calibration,
)
from modelrace.pipeline.records import Entry, Prepared, Run
from modelrace.pipeline.slots import for_each
from modelrace.spec.settings import Setting
from modelrace.suite.spec import Suite


@step(task_run_name="calibrate {prepared.case}")
def calibrate(run: Run, prepared: Prepared) -> Prepared:
    return write_calibration(run, prepared)


@step(task_run_name="quantize {entry.prepared.case} for {entry.name}")
def quantize(run: Run, entry: Entry, plain: Entry | None) -> Entry:
    return quantize_entry(run, entry, plain)


@step()
def _export(run: Run, entry: Entry) -> Entry:
    return export_entry(run, entry)


def calibrate_if_needed(run: Run, prepared: Prepared, suites: Iterable[Suite]) -> Prepared:
    if not needs_calibration(prepared, suites):
        return prepared
    calibrated = calibrate(run, prepared)
    if samples := calibrated.calibration or calibrated.calibration_failure:
        made_from(samples, calibrated)
    return made_from(calibrated, prepared)  # only quantising needs more than that


def export_all(run: Run, entries: list[Entry], only_portable: bool = False) -> list[Entry]:
    """Exports run side by side. Quantising takes every core, and may start from one of them."""
    due = [
        e for e in entries if export_task(e) and (not only_portable or is_portable(run, e.setting))
    ]
    plain = [entry for entry in due if not _is_quantized(entry)]
    exported = for_each(lambda entry: _export_plain(run, entry), plain)
    done = {entry.name: entry for entry in exported}
    done |= {e.name: _export_quantized(run, e, exported) for e in due if _is_quantized(e)}
    return [done.get(entry.name, entry) for entry in entries]


def _is_quantized(entry: Entry) -> bool:
    assert entry.prepared.snapshot
    return bool(offered_recipes(entry.setting, entry.prepared.snapshot))


def _export_plain(run: Run, entry: Entry) -> Entry:
    """Under the name that its engine gives the task, such as convert-ov."""
    name = export_task(entry)
    what = "{entry.name}" if entry.supplied else "{entry.prepared.case}"
    what += "" if entry.supplied or entry.setting.is_plain else " for {entry.name}"
    return _export.with_options(name=name, task_run_name=f"{name} {what}")(run, entry)


def _export_quantized(run: Run, entry: Entry, exported: list[Entry]) -> Entry:
    plain, setting = None, Setting(entry.setting.engine)
    if registry.get(entry.setting).quantizes_export:
        plain = next(
            (e for e in exported if e.setting == setting and e.ok and not e.supplied), None
        )
        plain = plain or _export_plain(run, made_from(replace(entry, setting=setting), entry))
        if not plain.ok:
            return made_from(replace(plain, setting=entry.setting), plain)
    samples = entry.prepared.calibration or entry.prepared.calibration_failure
    return quantize(run, made_from(entry, entry, samples), plain)
