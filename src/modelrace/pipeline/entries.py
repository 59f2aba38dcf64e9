"""Listing a case's contestants, and stopping those that are known not to work."""

import dataclasses

from modelrace.engines import lineup, registry
from modelrace.errors import Unsupported
from modelrace.jobs.graphs import engines_by_graph
from modelrace.pipeline.records import Entry, Prepared, Run
from modelrace.spec.exports import Exported
from modelrace.spec.settings import CONTROL, Setting
from modelrace.spec.snapshot import WEIGHTS_FILE, Snapshot


def create_entries(run: Run, prepared: Prepared) -> list[Entry]:
    """The user's own exports come last."""
    entries = [create_entry(run, prepared, setting) for setting in _settings(run, prepared)]
    files = prepared.case.artifacts
    for file in files:
        namesakes = [other for other in files if other.name == file.name]
        number = f"#{namesakes.index(file) + 1}" if namesakes[1:] else ""
        asked = [
            Setting(registry.engine_for_file(file), device)
            for device in run.suite.device or ["cpu"]
        ]
        for setting in [each for each in asked if not lineup.refusal(each)] or asked[:1]:
            name = f"{setting.engine}:{file.name}{number}{setting.at}"
            entries.append(
                dataclasses.replace(create_entry(run, prepared, setting, name), supplied=file)
            )
    return entries


def _settings(run: Run, prepared: Prepared) -> list[Setting]:
    """Without language models' own precisions for another model, where other rows answer."""
    asked = run.suite.contestants()
    if not prepared.snapshot or prepared.snapshot.windows:
        return asked
    usable = [s for s in asked if s.precision not in registry.get(s).generator_precisions]
    answered = {part for setting in usable for part in (setting.engine, setting.precision)}
    return [s for s in asked if s in usable or not answered.issuperset((s.engine, s.precision))]


def create_entry(run: Run, prepared: Prepared, setting: Setting, name: str | None = None) -> Entry:
    name, snapshot, engine = name or setting.name, prepared.snapshot, registry.get(setting)
    log = run.log_file(f"{prepared.number}-{name}")
    entry = Entry(name, setting, prepared, log)
    if snapshot is None:
        return dataclasses.replace(
            entry, log=prepared.log, status=prepared.status, reason=prepared.failure
        )
    if refusal := lineup.refusal(setting):
        return entry.stopped(*refusal)
    is_elsewhere = engine.environment or run.suite.on_fleet
    if not is_elsewhere and run.environment.version_of(engine.package) is None:
        return entry.stopped("skipped", f"the package {engine.package} is not installed")
    if reason := _refusal(setting, snapshot) or _unprovable(snapshot, setting):
        return entry.stopped("unsupported", reason)
    if engine.export_task:
        return entry
    weights = Exported([WEIGHTS_FILE], snapshot.weight_dtype)
    return dataclasses.replace(entry, artifact=prepared.artifact, exported=weights)


def _refusal(setting: Setting, snapshot: Snapshot) -> str | None:
    engine = registry.get(setting)
    reason = engine.refusal(snapshot)
    if setting.precision in engine.generator_precisions and not snapshot.windows:
        reason = reason or f"{setting.engine} has {setting.precision} only for language models"
    try:
        engines_by_graph(setting, snapshot)
    except Unsupported as error:
        return reason or str(error)
    return reason


def _unprovable(snapshot: Snapshot, setting: Setting) -> str | None:
    if snapshot.behaviour.unsteady:
        return (
            f"the model is {snapshot.behaviour.unsteady} in eval mode: it gave two answers to "
            "one input, so there is no right answer to check"
        )
    if setting.engine == CONTROL:
        return None if setting.precision == "fp32" else snapshot.behaviour.no_proof
    if snapshot.fallback_at:
        return (
            f"the model branches by catching an operator's error ({snapshot.fallback_at}), "
            "and an export would freeze that branch"
        )
    return snapshot.behaviour.no_proof
