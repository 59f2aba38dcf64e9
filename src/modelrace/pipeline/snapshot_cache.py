"""Reusing eager's answers, where the model and the host are as they were."""

import contextlib
import json
from dataclasses import replace
from typing import Any

from modelrace.digests import source_digest
from modelrace.errors import BadInput
from modelrace.pipeline.record_json import from_json, to_json
from modelrace.pipeline.records import Run
from modelrace.runner.host import arithmetic_identity, available_cores
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import Snapshot
from modelrace.store import artifacts
from modelrace.store.artifacts import Artifact

_KIND = "prepared"


def recall(run: Run, identity: str, case: Case) -> tuple[Snapshot, Artifact] | None:
    if not (note := artifacts.find(run.store, _KIND, _key(run, identity), shared=False)):
        return None
    if not (artifact := artifacts.find(run.store, "snapshot", json.loads(note.facts["made_from"]))):
        artifacts.discard(run.store, note.folder)
        return None
    snapshot = from_json(Snapshot, json.loads(note.facts["snapshot"]), run.store.root)
    return replace(snapshot, case=replace(snapshot.case, args=case.args)), artifact


def remember(run: Run, identity: str, snapshot: Snapshot) -> None:
    """Unless JSON would change it. The model's arguments are left out, since they may be secret."""
    snapshot = replace(snapshot, case=replace(snapshot.case, args={}))
    with contextlib.suppress(BadInput):
        text = json.dumps(to_json(snapshot, run.store.root))
        if from_json(Snapshot, json.loads(text), run.store.root) == snapshot:
            made_from = json.dumps(artifacts.made_from(snapshot.folder))
            facts = {"snapshot": text, "made_from": made_from}
            artifacts.obtain(run.store, _KIND, _key(run, identity), lambda _: facts, shared=False)


def _key(run: Run, identity: str) -> dict[str, Any]:
    return {
        "model": identity,
        "threads": available_cores(),
        **arithmetic_identity(),
        "environment": run.environment.id,
        "code": source_digest("modelrace"),
    }
