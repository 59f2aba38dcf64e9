"""Trying an engine's remedies on an export that is wrong, and racing the first that is right."""

import dataclasses
from collections.abc import Callable, Iterator

from modelrace.engines import registry
from modelrace.pipeline.compile_cache import compile_entry, needs_compiling
from modelrace.pipeline.evaluate import has_more_inputs, score_entries
from modelrace.pipeline.export import export_entry
from modelrace.pipeline.float_layers import with_float_layers
from modelrace.pipeline.range_advice import restoring_range
from modelrace.pipeline.records import Entry, Run
from modelrace.pipeline.verify import verify_entry
from modelrace.progress import progress


def needs_repair(entry: Entry) -> bool:
    """A frozen branch is the model's doing, and every exporter would meet it."""
    frozen = entry.exported and entry.exported.frozen_at
    return entry.status == "mismatch" and not (frozen or entry.setting.tuned)


def repair_entry(run: Run, entry: Entry, control: Entry, threads: int) -> Entry:
    """Each attempt is proved like any other export. The model and eager's answers never change."""
    tried = []
    for remedy, make in _remedies(run, entry) if control.ok else ():
        progress.info("repair: %s, with %s", entry.name, remedy)
        attempt = make(_fresh(run, entry, remedy))
        if not attempt.ok:
            continue
        tried.append(remedy)
        attempt = compile_entry(run, attempt, threads) if needs_compiling(attempt) else attempt
        attempt = verify_entry(run, attempt, threads)
        if attempt.ok and has_more_inputs(attempt):
            attempt = score_entries(run, [control, attempt], threads)[1]
        if attempt.ok:
            return dataclasses.replace(
                attempt,
                log=entry.log,
                repaired_fault=entry.reason,
                failing_input=entry.failing_input,
            )
    if entry.exported is None:  # it broke while it was exported, and never gave an answer
        return entry.stopped("unsupported", str(entry.reason))
    reason = [entry.reason]
    if tried:
        reason.append(f"No remedy helped ({'; '.join(tried)})")
    if shapes := restoring_range(run, entry, threads):
        flags = " ".join(f"--input-shape {shape}" for shape in shapes)
        reason.append(f"If your inputs stay within this range, it is ok with {flags}")
    return entry.stopped("mismatch", ". ".join(map(str, reason))) if reason[1:] else entry


def _remedies(run: Run, entry: Entry) -> Iterator[tuple[str, Callable[[Entry], Entry]]]:
    assert entry.prepared.snapshot
    if entry.supplied:
        return
    if entry.is_strict:
        for remedy in registry.get(entry.setting).remedies(entry.prepared.snapshot):
            yield remedy, lambda attempt: export_entry(run, attempt)
    else:
        yield from with_float_layers(run, entry)


def _fresh(run: Run, entry: Entry, remedy: str) -> Entry:
    return Entry(
        entry.name,
        dataclasses.replace(entry.setting, remedy=remedy),
        entry.prepared,
        run.log_file(f"{entry.log.stem}-repair"),
        launcher_copy=entry.launcher_copy,
        side=entry.side,
        device=entry.device,
    )
