"""Loading an artifact from the store, and proving that it gives eager's answers."""

import contextlib
import dataclasses

from modelrace.errors import Absent, ChildFailed, ModelraceError, Unsupported
from modelrace.jobs import models as jobs
from modelrace.kinds import registry as kinds
from modelrace.pipeline.failing_inputs import with_failing_input
from modelrace.pipeline.proof_cache import prove_or_reuse
from modelrace.pipeline.records import Entry, Run
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.spec.graphs import Labels
from modelrace.spec.settings import CONTROL, Setting, is_device


def verify_entry(run: Run, entry: Entry, threads: int) -> Entry:
    if not entry.ok or entry.exported is None:
        return entry
    frozen_at = entry.exported.frozen_at
    progress.info("verify: %s", entry.name)
    try:
        verified = prove_or_reuse(run, entry, threads)
        _require_labels(entry, verified.labels)
        text = _text_of(run, entry, verified.tokens)
    except ModelraceError as error:
        return entry.stopped_by(error)
    entry = dataclasses.replace(entry, verified=verified, generated_text=text)
    assert entry.prepared.snapshot
    if failed := verified.proof.failed:
        entry = with_failing_input(run, entry, entry.prepared.snapshot.inputs(failed[0]))
    if entry.setting == Setting(CONTROL):
        entry = dataclasses.replace(
            entry, subnormal_slowdown=_subnormal_slowdown(run, entry, threads)
        )
    frozen = f"tracing froze a branch or number that depends on the input's values ({frozen_at})"
    if problem := verified.parity.problem:
        return entry.stopped("mismatch", f"{frozen}: {problem}" if frozen_at else problem)
    if frozen_at:
        return entry.stopped("unsupported", f"{frozen}, so other inputs could get wrong answers")
    return entry


def _require_labels(entry: Entry, labels: Labels) -> None:
    """Runtimes fall back without a word, and the time would be stored under the wrong name."""
    assert entry.exported
    setting = entry.setting
    if not is_device(setting.device, labels.device):
        raise Absent(f"it was asked for {setting.device}, and fell back to {labels.device}")
    weights = labels.weight_dtype or entry.exported.weight_dtype
    # A quantiser has checked its own work, and may rightly leave a large embedding in float.
    if not entry.exported.recipe and setting.precision not in (
        "fp32",
        entry.exported.precision,
        weights,
        labels.compute_precision,
    ):
        found = labels.compute_precision or weights or "fp32"
        raise Unsupported(f"it was asked for {setting.precision}, and stayed in {found}")


def _subnormal_slowdown(run: Run, entry: Entry, threads: int) -> float | None:
    snapshot = entry.prepared.snapshot
    assert snapshot
    if not (snapshot.subnormal_weights and kinds.session_of(snapshot).answers_are_outputs):
        return None
    with (
        contextlib.suppress(ChildFailed),
        lock.timing(),
        run.child(entry.runtime, entry.log) as child,
    ):
        return child.call(jobs.subnormal_slowdown, snapshot, threads)
    return None


def _text_of(run: Run, entry: Entry, tokens: list[int] | None) -> str | None:
    snapshot = entry.prepared.snapshot
    if not (tokens and snapshot):
        return None
    if (text := kinds.get(snapshot.kind).eager_text(snapshot, tokens)) is not None:
        return text
    # Not in the contestant, whose memory would then include the tokenizer's.
    with lock.working(), run.child(entry.prepared.runtime, entry.log) as child:
        return child.call(jobs.decode_text, snapshot, tokens)
