"""unfinished/ID.json: runs that are in progress or broke off, which have no results to say so."""

import contextlib
import dataclasses
import json
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from modelrace.errors import StoreError, one_line
from modelrace.store.layout import Store


@dataclass(frozen=True)
class Unfinished:
    id: str
    label: str
    error: str | None = None
    """None while it runs, and if it was killed."""

    @property
    def started_at(self) -> datetime:
        return datetime.strptime(self.id[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)

    def __str__(self) -> str:
        run = f"the run of {self.label} that began at {self.started_at:%Y-%m-%d %H:%M:%S} UTC"
        if self.error is None:
            return f"{run} is in progress, or was killed"
        return f"{run} broke off: {self.error.rstrip('.')}"


def new_run_id(now: datetime) -> str:
    """Ids sort by time."""
    return f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03d}{secrets.token_hex(3)}"


@contextlib.contextmanager
def in_progress(store: Store, run_id: str, label: str) -> Iterator[None]:
    _write(store, run := Unfinished(run_id, label))
    with _noting_errors(store, run):
        yield
    store.remove(_file(store, run_id))


def failure_noted(store: Store, label: str) -> contextlib.AbstractContextManager[None]:
    """For the checks that come before a run has an id. It creates no store."""
    return _noting_errors(store, Unfinished(new_run_id(datetime.now(UTC)), label))


def unfinished_runs(store: Store, since: str = "") -> list[Unfinished]:
    """Oldest first, from the run with this id on."""
    folder = store.root / "unfinished"
    files = store.bucket.listing(folder) if store.bucket else folder.glob("[0-9]*.json")
    found = []
    for file in sorted(file for file in files if file.stem >= since):
        try:
            if (content := store.read(file)) is not None:  # else it has just finished
                fields = json.loads(content)
                found.append(Unfinished(file.stem, fields["label"], fields["error"]))
        except (ValueError, KeyError, TypeError):
            found.append(Unfinished(file.stem, "a suite", f"{store.uri(file)} is damaged"))
    return found


def last_unfinished(store: Store, run_id: str) -> Unfinished | None:
    """The latest run, if it is this one or a later one, and didn't finish."""
    return next(reversed(unfinished_runs(store, run_id)), None)


@contextlib.contextmanager
def _noting_errors(store: Store, run: Unfinished) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        with contextlib.suppress(StoreError):  # which must not hide the error itself
            if store.exists:
                _write(store, dataclasses.replace(run, error=one_line(error)))
        raise


def _write(store: Store, run: Unfinished) -> None:
    content = json.dumps({"label": run.label, "error": run.error})
    store.write(_file(store, run.id), content.encode())


def _file(store: Store, run_id: str) -> Path:
    return store.root / "unfinished" / f"{run_id}.json"
