"""The tasks that make each contestant's artifact."""

from dataclasses import replace

from prefect import task

from modelrace.engines import registry
from modelrace.pipeline.export import export_entry, export_task, is_portable
from modelrace.pipeline.quantize import offered_recipes, quantize_entry, write_calibration
from modelrace.pipeline.records import Entry, Prepared, Run
from modelrace.spec.settings import Setting


@task(task_run_name="calibrate {prepared.case}", persist_result=False)
def calibrate(run: Run, prepared: Prepared) -> Prepared:
    return write_calibration(run, prepared)


@task(task_run_name="quantize {entry.prepared.case} for {entry.name}", persist_result=False)
def quantize(run: Run, entry: Entry, plain: Entry | None) -> Entry:
    return quantize_entry(run, entry, plain)


@task(persist_result=False)
def _export(run: Run, entry: Entry) -> Entry:
    return export_entry(run, entry)


def export(run: Run, entry: Entry) -> Entry:
    """Run its export task under the name that its engine gives it, such as convert-ov."""
    if (name := export_task(entry)) is None:
        return entry
    assert entry.prepared.snapshot
    if offered_recipes(entry.setting, entry.prepared.snapshot):
        return _export_quantized(run, entry)
    what = "{entry.name}" if entry.supplied else "{entry.prepared.case}"
    what += "" if entry.supplied or entry.setting.is_plain else " for {entry.name}"
    return _export.with_options(name=name, task_run_name=f"{name} {what}")(run, entry)


def export_if_portable(run: Run, entry: Entry) -> Entry:
    return export(run, entry) if is_portable(run, entry.setting) else entry


def _export_quantized(run: Run, entry: Entry) -> Entry:
    if not registry.get(entry.setting).quantizes_export:
        return quantize(run, entry, None)
    plain = export(run, replace(entry, setting=Setting(entry.setting.engine)))
    return quantize(run, entry, plain) if plain.ok else replace(plain, setting=entry.setting)
