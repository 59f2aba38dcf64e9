"""Freeing the artifacts that nothing needs any more. Results are never touched."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow.compute as pc

from modelrace.errors import BadInput, StoreError
from modelrace.history.baselines import History
from modelrace.runner import logs
from modelrace.store import artifacts, tables
from modelrace.store.tables import Row
from modelrace.store.unfinished import unfinished_runs

# Neither can be made again from a suite at small cost, and a schedule may name the first.
_NEVER = ("files", "trained")
_URIS = ("artifact_uri", "compiled_uri", "snapshot_uri")
# One that was killed looks as if it were still in progress.
_LONGEST_RUN = timedelta(days=2)


def prune(history: History, older_than_days: float, dry_run: bool) -> list[Row]:
    """Spares what a baseline, a series' last good run, a recent run or one in progress has used."""
    if not 0 <= older_than_days < 1e5:
        raise BadInput("--older-than takes a number of days, from 0.")
    store, cutoff = history.store, datetime.now(UTC) - timedelta(days=older_than_days)
    for file in history.damaged:  # it may be the one that names a baseline
        raise _damaged(history, file.parent.name)
    for run in unfinished_runs(store):
        if run.error is None and run.started_at > datetime.now(UTC) - _LONGEST_RUN:
            cutoff = min(cutoff, run.started_at)
    recent = history.index.filter(pc.field("started_at") >= cutoff)["race_id"].unique()
    spared_rows = [*history.baselines().values(), *history.latest()]
    spared: set[Path] = set()
    for race_id in {*recent.to_pylist(), *(row["race_id"] for row in spared_rows)}:
        # A race's record also names the packages that its model needs.
        record = (store.read(store.root / "races" / f"{race_id}.json") or b"").decode(
            errors="replace"
        )
        uris = re.findall(r"artifacts/[^/\"]+/[0-9a-f]+", record)
        if not (rows := tables.stored_race(store, race_id)):
            raise _damaged(history, "results")
        uris += [row[column] for row in rows for column in _URIS]
        spared |= {artifacts.locate(store, uri) for uri in uris if uri}
    freed = []
    for folder, (size, used_at) in artifacts.inventory(store).items():
        if (
            folder.parent.name not in _NEVER
            and folder not in spared
            and used_at < cutoff.timestamp()
        ):
            if not dry_run:
                artifacts.discard(store, folder)
            freed.append({"kind": folder.parent.name, "uri": store.uri(folder), "bytes": size})
    for log in (store.root / "logs").rglob("*.log"):  # earlier releases set no limit
        if (size := log.stat().st_size) > logs.MOST_BYTES and not store.bucket:
            if not dry_run:
                logs.shorten(log)
            freed.append({"kind": "logs", "uri": str(log), "bytes": size - 2 * logs.KEPT_BYTES})
    return freed


def _damaged(history: History, table: str) -> StoreError:
    return StoreError(
        f"A file in {history.store.uri(history.store.root / table)} is damaged, so the baselines "
        "aren't certain. Restore or remove it, and prune again."
    )
