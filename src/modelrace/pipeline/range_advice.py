"""Finding a range of input values on which a wrong export is right."""

import dataclasses
from collections.abc import Sequence

from modelrace.errors import BadInput, ChildFailed
from modelrace.jobs import models as jobs
from modelrace.pipeline.prepare import draft_snapshot
from modelrace.pipeline.proof import prove
from modelrace.pipeline.records import Entry, Run
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.spec.arrays import Arrays
from modelrace.spec.input_shapes import InputShape
from modelrace.spec.snapshot import TIMED

_MOST_ATTEMPTS = 5


def restoring_range(run: Run, entry: Entry, threads: int) -> Sequence[InputShape] | None:
    """Shapes with which the same artifact passed every probe. None if the model has real inputs."""
    snapshot, case = entry.prepared.snapshot, entry.prepared.case
    assert snapshot
    failed = entry.verified.proof.failed if entry.verified and entry.is_strict else ()
    if not failed or TIMED in failed or case.inputs or case.data or snapshot.sequence_length:
        return None
    shapes = case.input_shapes or [InputShape(spec.shape) for spec in snapshot.behaviour.inputs]
    failing = snapshot.inputs(failed[0])
    progress.info("repair: looking for a range on which %s is right", entry.name)
    try:
        for _ in range(_MOST_ATTEMPTS):
            with lock.working(), run.child(entry.prepared.runtime, entry.log) as child:
                narrowed = child.hold(jobs.start_referee, snapshot).narrowed(shapes, failing)
            if narrowed is None:
                break
            if (still := _first_failure(run, entry, narrowed, threads)) is None:
                return narrowed
            shapes, failing = narrowed, still
    except (BadInput, ChildFailed) as error:  # the model itself refuses the range
        progress.info("repair: %s", error)
    return None


def _first_failure(
    run: Run, entry: Entry, shapes: Sequence[InputShape], threads: int
) -> Arrays | None:
    case = dataclasses.replace(entry.prepared.case, input_shapes=tuple(shapes))
    with run.store.scratch() as folder:
        with lock.working():
            snapshot = draft_snapshot(run, case, folder, entry.log)
        if snapshot.behaviour.no_proof:
            raise BadInput(snapshot.behaviour.no_proof)
        prepared = dataclasses.replace(entry.prepared, case=case, snapshot=snapshot)
        failed = prove(run, dataclasses.replace(entry, prepared=prepared), threads).proof.failed
        return snapshot.inputs(failed[0]) if failed else None
