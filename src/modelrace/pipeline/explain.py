"""Explaining a contestant's error, and storing the explanation beside its race."""

import dataclasses
from pathlib import Path

from modelrace.digests import key_of
from modelrace.errors import ChildFailed, ModelraceError, Unsupported
from modelrace.jobs import explaining
from modelrace.pipeline.failing_inputs import read_failing_input
from modelrace.pipeline.records import Entry
from modelrace.pipeline.reload import reload_entry
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.runner.children import Child
from modelrace.runner.host import available_cores
from modelrace.spec.arrays import Arrays
from modelrace.spec.blame import UNMEASURABLE, Explanation
from modelrace.spec.settings import LOW_BIT
from modelrace.store.files import writing
from modelrace.store.layout import Store
from modelrace.store.tables import Row, to_table, write_table

_TIMEOUT_S = 600


def explain_contestant(store: Store, row: Row) -> list[Row]:
    """The rows of the explanations table, most to blame first."""
    progress.info("explain: %s", row["contestant"])
    entry, low_bit = reload_entry(store, row, exactly=False), row["precision"] in LOW_BIT
    file = None if low_bit else entry.failing_input
    log = store.root / "logs" / row["run_id"] / "explain.log"
    with writing(store.root):
        log.parent.mkdir(parents=True, exist_ok=True)
    try:
        failing = read_failing_input(store, file) if file else None
        found = find_blame(entry, failing, row["tolerance"], log, _TIMEOUT_S)
    except (ChildFailed, Unsupported) as error:
        raise ModelraceError(f"Can't explain {row['contestant']}: {error}.") from error
    shared = {key: row[key] for key in ("run_id", "race_id", "contestant_id", "contestant")}
    unsaved = "inputs like its data" if low_bit else "the input that was timed"
    shared |= {"method": found.method, "input": store.uri(file) if file else unsaved}
    rows = [
        shared | dataclasses.asdict(blame) | {"own_error": min(blame.own_error, UNMEASURABLE)}
        for blame in found.blames
    ]
    name = f"{row['race_id']}_{key_of(row['contestant'])[:8]}"
    write_table(store, "explanations", name, to_table("explanations", rows))
    return rows


def find_blame(
    entry: Entry, failing: Arrays | None, tolerance: float, log: Path, timeout_s: float
) -> Explanation:
    runtime = dataclasses.replace(entry.prepared.runtime, on_device=entry.runtime.on_device)
    runtime = entry.side.runtime(runtime) if entry.side else runtime
    with lock.working(), Child(runtime, log, timeout_s) as child:
        return child.call(
            explaining.explain, entry.load_spec(available_cores()), failing, tolerance
        )
