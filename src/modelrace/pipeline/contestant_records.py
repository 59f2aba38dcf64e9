"""races/RACE.json: how contestants are loaded again, to be shipped, rematched or explained.

The fields of ContestantRecord, and of the records inside it, are a stored format. A new field needs
a default. Any other change needs a new FORMAT_VERSION, and a step in `record_migrations`.
"""

import contextlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from modelrace.errors import BadInput, ModelraceError, StoreError, one_line
from modelrace.pipeline.record_json import from_json, to_json
from modelrace.pipeline.record_migrations import from_format_1
from modelrace.pipeline.records import Entry, Prepared, Side
from modelrace.redaction import hidden_arguments, restored_arguments
from modelrace.spec import trust
from modelrace.spec.cases import Case
from modelrace.spec.exports import Exported
from modelrace.spec.measurements import Verified
from modelrace.spec.settings import Setting
from modelrace.spec.snapshot import Snapshot
from modelrace.store import artifacts
from modelrace.store.artifacts import Artifact
from modelrace.store.layout import Store
from modelrace.store.tables import Row

FORMAT_VERSION = 2


@dataclass(frozen=True)
class StoredArtifact:
    folder: Path
    digest: str


@dataclass(frozen=True)
class ContestantRecord:
    setting: Setting
    case: Case
    snapshot: Snapshot
    snapshot_digest: str
    artifact: StoredArtifact
    exported: Exported
    compiled: StoredArtifact | None
    verified: Verified
    supplied: Path | None
    side: Side | None
    failing_input: Path | None = None


def write_contestants(store: Store, race_id: str, entries: Sequence[Entry]) -> None:
    # A model that is called with objects of the user's own can't be written down.
    with contextlib.suppress(BadInput):
        loaded = (e for e in entries if e.ok or (e.status == "mismatch" and e.verified))
        if records := {entry.name: to_json(_record_of(entry), store.root) for entry in loaded}:
            for record in records.values():
                _change_arguments(record, hidden_arguments)
            content = {"format_version": FORMAT_VERSION, "contestants": records}
            store.write(_file(store, race_id), json.dumps(content).encode())


def read_record(store: Store, race_id: str, contestant: str) -> ContestantRecord | None:
    """In today's format whichever the file has. The file is left as it is."""
    file = _file(store, race_id)
    try:
        content = json.loads(store.read(file) or "{}")
        if "format_version" not in content:
            content = from_format_1(content, store)
        if (version := content["format_version"]) > FORMAT_VERSION:
            raise StoreError(
                f"{store.uri(file)} is in format {version}, and this modelrace reads up to "
                f"{FORMAT_VERSION}. Upgrade modelrace."
            )
        if not (data := content["contestants"].get(contestant)):
            return None
        _change_arguments(data, restored_arguments)
        return from_json(ContestantRecord, data, store.root)
    except StoreError:
        raise
    except Exception as error:
        raise ModelraceError(f"{store.uri(file)} is damaged ({one_line(error)})") from error


def read_contestant(store: Store, row: Row) -> Entry:
    """The contestant of a row, with its snapshot and artifact whole and on this host."""
    record = read_record(store, row["race_id"], row["contestant"])
    if record is None:
        raise ModelraceError(
            f"the store has no record of how {row['contestant']} was raced, as happens when a "
            "model's inputs hold objects of your own"
        )
    snapshot = _fetch(store, StoredArtifact(record.snapshot.folder, record.snapshot_digest))
    no_log = Path(os.devnull)
    prepared = Prepared(record.case, 1, no_log, record.snapshot, snapshot)
    compiled = record.compiled
    return Entry(
        row["contestant"],
        record.setting,
        prepared.with_case(trust=trust.current()),  # a store can't grant it
        no_log,
        artifact=_fetch(store, record.artifact),
        exported=record.exported,
        compiled=Artifact(compiled.folder, compiled.digest, {}, cached=True) if compiled else None,
        verified=record.verified,
        supplied=record.supplied,
        side=record.side,
        failing_input=record.failing_input,
    )


def _change_arguments(record: dict[str, Any], change: Callable[[Any], Any]) -> None:
    for case in (record["case"], record["snapshot"]["case"]):
        case["args"] = change(case.get("args", {}))


def _record_of(entry: Entry) -> ContestantRecord:
    prepared, artifact, compiled = entry.prepared, entry.artifact, entry.compiled
    assert (
        prepared.snapshot and prepared.artifact and artifact and entry.exported and entry.verified
    )
    return ContestantRecord(
        setting=entry.setting,
        case=prepared.case,
        snapshot=prepared.snapshot,
        snapshot_digest=prepared.artifact.digest,
        artifact=StoredArtifact(artifact.folder, artifact.digest),
        exported=entry.exported,
        compiled=StoredArtifact(compiled.folder, compiled.digest) if compiled else None,
        verified=entry.verified,
        supplied=entry.supplied,
        side=entry.side,
        failing_input=entry.failing_input,
    )


def _fetch(store: Store, stored: StoredArtifact) -> Artifact:
    artifact = artifacts.fetch(store, stored.folder)
    if artifact.digest != stored.digest:
        raise ModelraceError(f"{store.uri(stored.folder)} has been rebuilt since that race")
    return artifact


def _file(store: Store, race_id: str) -> Path:
    return store.root / "races" / f"{race_id}.json"
