"""Finding each contestant's device and environment on this host, and choosing the control."""

import dataclasses

from modelrace.engines import lineup, registry
from modelrace.environments import pinned
from modelrace.environments.side import SideEnvironment
from modelrace.errors import Absent, BadInput, ModelraceError
from modelrace.history.baselines import History
from modelrace.jobs.devices import require_hardware
from modelrace.pipeline.install import install_side, side_at
from modelrace.pipeline.records import Entry, Run
from modelrace.runner import host, lock, nvidia
from modelrace.spec.settings import CONTROL, Setting
from modelrace.suite import pools


def resolve_host(run: Run, entries: list[Entry]) -> list[Entry]:
    """The control comes first: eager on the first of the devices that is here."""
    resolved = [entry if entry.setting.beside else _resolved(run, entry) for entry in entries]
    sides = {lineup.own_control(entry.setting): entry.side for entry in resolved if entry.ok}
    resolved = [
        dataclasses.replace(entry, side=sides[entry.setting]) if entry.setting.beside else entry
        for entry in resolved
        if not entry.setting.beside or entry.setting in sides
    ]
    control = next((entry for entry in resolved if entry.status != "skipped"), resolved[0])
    watched = _with_baselines(run, control) if run.suite.compare else set()
    wanted = (entry for entry in resolved if asked_for(run, entry) or entry.name in watched)
    return [control, *(entry for entry in wanted if entry is not control)]


def within_cores(entries: list[Entry], threads: int) -> list[Entry]:
    if threads <= (cores := host.available_cores()):
        return entries
    reason = f"{threads} threads were asked for, and this host has {cores} cores to use"
    return [entry.stopped("skipped", reason) if entry.ok else entry for entry in entries]


def _with_baselines(run: Run, entry: Entry) -> set[str]:
    """Contestants on optional devices that have a baseline here. Losing one is a regression."""
    kinds = pools.get(run.pool).optional(run.suite.device)
    here = (entry.prepared.case.name, run.pool, host.cpu_model())
    return {
        row["contestant"]
        for row in (History(run.store).baselines().values() if kinds else ())
        if (row["model"], row["pool"], row["cpu_model"]) == here
        and row["contestant"].partition("@")[2] in kinds
    }


def asked_for(run: Run, entry: Entry) -> bool:
    """Not so the control of last resort, or what a pool only adds where it finds the device."""
    optional = pools.get(run.pool).optional(run.suite.device)
    if entry.status == "skipped" and entry.setting.device_type in optional:
        return False
    return entry.setting != Setting(CONTROL) or "cpu" in (run.suite.device or ["cpu"])


def _resolved(run: Run, entry: Entry) -> Entry:
    if not entry.ok:
        return entry
    setting, engine = entry.setting, registry.get(entry.setting)
    try:
        lacking = {"bf16", "fp16"} - {*engine.stored_only} - host.cpu_precisions()
        if setting.device_type == "cpu" and setting.precision in lacking:
            raise Absent(f"this CPU has no {setting.precision} instructions")
        if engine.environment:
            entry = _in_side_environment(run, entry, engine.environment)
        if setting.release:
            with lock.working():
                side = side_at(run, pinned.with_release(setting.release), entry.prepared.case)
            entry = dataclasses.replace(entry, side=side)
        if entry.environment(run).version_of(engine.package) is None:
            raise Absent(f"the package {engine.package} is not installed")
        return with_device(run, entry)
    except ModelraceError as error:
        return entry.stopped_by(error)


def with_device(run: Run, entry: Entry) -> Entry:
    """Raises Absent unless this host has the entry's device, in its precision."""
    if entry.setting.device_type == "cpu":
        return entry
    with lock.working(), run.child(entry.runtime, entry.log) as child:
        device = child.call(require_hardware, entry.setting)
    if device and device.nvidia_uuid:
        device = dataclasses.replace(device, driver=nvidia.driver_version(device.nvidia_uuid))
    return dataclasses.replace(entry, device=device)


def _in_side_environment(run: Run, entry: Entry, environment: SideEnvironment) -> Entry:
    if entry.setting.device_type != "cpu" and not environment.own_python:
        raise Absent(
            f"the pinned {environment.name} environment sees no {entry.setting.device} device; "
            f"name one with Intel's GPU builds in {environment.variable}"
        )
    try:
        with lock.working():
            side = install_side(run, environment, entry.prepared.case)
    except BadInput as error:
        raise Absent(f"in the {environment.name} environment: {error}") from error
    return dataclasses.replace(entry, side=side)
