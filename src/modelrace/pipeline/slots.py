"""How much of a model's untimed work a host can do at once."""

import contextlib
from collections.abc import Callable, Sequence

from modelrace.errors import ChildFailed
from modelrace.pipeline.records import Entry, Run
from modelrace.runner import lock
from modelrace.runner.children import KILLED
from modelrace.runner.host import available_cores, available_memory_bytes
from modelrace.runner.side_by_side import side_by_side
from modelrace.spec.snapshot import WEIGHTS_FILE

_USABLE_MEMORY = 0.8
_PROCESS_BYTES = 1.5e9
_COPIES_OF_THE_WEIGHTS = 5


def slots(entries: Sequence[Entry], threads_each: int = 1) -> int:
    """One for a large model, and on a device, whose free memory the coordinator can't see."""
    snapshot = entries[0].prepared.snapshot if entries else None
    on_device = any(entry.ok and entry.setting.device_type != "cpu" for entry in entries)
    if snapshot is None or snapshot.is_large or on_device:
        return 1
    weights = max(4 * snapshot.total.params, (snapshot.folder / WEIGHTS_FILE).stat().st_size)
    fitting = _USABLE_MEMORY * available_memory_bytes()
    fitting /= _PROCESS_BYTES + _COPIES_OF_THE_WEIGHTS * weights
    return max(1, min(available_cores() // threads_each, int(fitting)))


def for_each(
    work: Callable[[Entry], Entry], entries: Sequence[Entry], threads_each: int = 1
) -> list[Entry]:
    """Side by side. Activations aren't foreseen, so one that runs out of memory tries alone."""
    count = min(slots(entries, threads_each), len(entries))
    done = zip(entries, side_by_side(work, entries, count), strict=True)
    return [work(old) if count > 1 and KILLED in (new.reason or "") else new for old, new in done]


def import_runtimes(run: Run, entries: Sequence[Entry]) -> None:
    """Importing takes one core, so this is quicker than each check importing its own."""

    def start(entry: Entry) -> None:
        with contextlib.suppress(ChildFailed), lock.working(), run.child(entry.runtime, entry.log):
            pass  # a failure happens again in the step that needs it

    if (count := slots(entries)) > 1:
        side_by_side(start, [*{e.runtime: e for e in entries if e.ok}.values()], count)
