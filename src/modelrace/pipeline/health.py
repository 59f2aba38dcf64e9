"""What `doctor` checks: the host, each engine and its devices, versions and the store."""

import os
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

from modelrace import units
from modelrace.engines import registry
from modelrace.environments.installed import Environment
from modelrace.errors import DamageWarning, ModelraceError
from modelrace.jobs.devices import list_devices
from modelrace.runner import host, linux, lock
from modelrace.runner.children import Child
from modelrace.runner.launchers import launchers
from modelrace.store.files import free_bytes, nearest_existing
from modelrace.store.layout import FORMAT_VERSION, Store
from modelrace.store.tables import Row, read_table, run_ids

_TIMEOUT_S = 120
_ROOMY_BYTES = 1 << 30


def health_rows(store: str | None) -> list[Row]:
    environment = Environment.current()
    with lock.working(), launchers.held():
        engines = [_engine(name, environment) for name in registry.names()]
    versions = [_row("version", name, "ok", v) for name, v in environment.versions().items()]
    return [*engines, *_host(), *versions, _store(store)]


def _row(kind: str, name: str, status: str, detail: str) -> Row:
    return {"kind": kind, "name": name, "status": status, "detail": detail}


def _engine(name: str, environment: Environment) -> Row:
    try:
        engine = registry.get(name)
        runtime = engine.runtime(None)
        if side := engine.environment:
            if (python := side.built_python()) is None:
                detail = f"its environment is built on first use: up to {side.size_gb:g} GB"
                return _row("engine", name, "skipped", detail)
            environment, runtime = Environment.of(python), replace(runtime, python=python)
        version = environment.version_of(engine.package)
        if version is None:
            return _row("engine", name, "skipped", f"{engine.package} is not installed")
        with Child(runtime, Path(os.devnull), _TIMEOUT_S) as child:
            devices = child.call(list_devices, name)
    except ModelraceError as error:
        return _row("engine", name, "failed", str(error))
    detail = f"{engine.package} {version}, sees {', '.join(devices) or 'no device'}"
    return _row("engine", name, "ok" if devices else "failed", detail)


def _host() -> list[Row]:
    quota = linux.cpu_quota()
    limits = f"affinity {len(linux.allowed_cpus())}, quota {f'{quota:g}' if quota else 'none'}"
    cores = units.plural(host.available_cores(), "core")
    precisions = ", ".join(["fp32", *sorted(host.cpu_precisions())])
    return [
        _row("device", "cpu", "ok", f"{host.cpu_model()}, {cores} to use ({limits}), {precisions}"),
        _row("device", "memory", "ok", f"{units.size(host.available_memory_bytes())} available"),
    ]


def _store(location: str | None) -> Row:
    try:
        store = Store.at(location)
    except ModelraceError as error:
        return _row("store", "store", "failed", str(error))
    name, state = store.address, "not made yet"
    try:
        tempfile.TemporaryFile(dir=nearest_existing(store.root)).close()
        if store.bucket:
            store.check_access()
    except ModelraceError as error:
        return _row("store", name, "failed", str(error))
    except OSError as error:
        return _row("store", name, "failed", f"can't be written: {error.strerror}")
    if store.exists:
        try:
            with warnings.catch_warnings(action="error", category=DamageWarning):
                read_table(store, "results")
        except DamageWarning as damage:
            return _row("store", name, "failed", str(damage))
        state = f"format {FORMAT_VERSION}, {units.plural(len(run_ids(store)), 'run')}"
    free = free_bytes(store.root)
    status = "ok" if free >= _ROOMY_BYTES else "warning"
    return _row("store", name, status, f"{state}, {units.size(free)} free")
