"""Compiling an artifact for one host and thread count, or reusing the cached result."""

import dataclasses
from pathlib import Path

from modelrace.engines import registry
from modelrace.errors import ModelraceError
from modelrace.jobs.compiling import check_compiled, compile_into, compile_key
from modelrace.pipeline.records import Entry, Run
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.runner.host import cpu_identity
from modelrace.store import artifacts


def compile_entry(run: Run, entry: Entry, threads: int) -> Entry:
    if not entry.ok or entry.artifact is None:
        return entry
    spec = entry.load_spec(threads)
    compile_ms = None  # stays so on a cache hit: a timing is never reused

    def build(folder: Path) -> artifacts.Facts:
        nonlocal compile_ms
        progress.info("compile-cache: compiling %s", entry.name)
        with run.child(entry.runtime, entry.log) as child:
            compile_ms = child.call(compile_into, spec, folder)
        return {}

    def check(folder: Path) -> None:
        with run.child(entry.runtime, entry.log) as child:
            child.call(check_compiled, spec, folder)
        progress.info("compile-cache: cached")

    try:
        with lock.working():
            with run.child(entry.runtime, entry.log) as child:
                runtime = child.call(compile_key, entry.setting, spec.threads)
            made_from = {
                "artifact": entry.artifact.digest,
                "cpu": cpu_identity(),
                "runtime": runtime,
                "contestant": entry.setting.name,
                "environment": entry.environment(run).id,
                "code": registry.code_digest(entry.setting),
            }
            kind = f"{entry.setting.engine}-compiled"
            compiled = artifacts.obtain(run.store, kind, made_from, build, check)
    except ModelraceError as error:
        return entry.stopped_by(error)
    return dataclasses.replace(entry, compiled=compiled, compile_ms=compile_ms)


def needs_compiling(entry: Entry) -> bool:
    return entry.ok and not entry.verified and registry.get(entry.setting).compiles
