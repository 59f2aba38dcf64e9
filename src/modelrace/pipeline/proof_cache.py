"""Reusing a proof that passed, where nothing that it depends on has changed."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from modelrace.digests import key_of
from modelrace.engines import registry
from modelrace.jobs.contestant import Contestant
from modelrace.pipeline.proof import prove
from modelrace.pipeline.record_json import from_json, to_json
from modelrace.pipeline.records import Entry, Run
from modelrace.runner import lock
from modelrace.runner.host import arithmetic_identity
from modelrace.spec.measurements import Verified
from modelrace.store import artifacts


class _NotKept(Exception):
    """A mismatch, a crash and a time-out are looked at anew in every run."""


def prove_or_reuse(run: Run, entry: Entry, threads: int) -> Verified:
    """Eager runs the user's code, and a device has a driver, so neither's proof is kept."""
    if not registry.get(entry.setting).export_task or entry.setting.device_type != "cpu":
        return prove(run, entry, threads)
    made: list[Verified] = []

    def build(_: Path) -> artifacts.Facts:
        made.append(verified := prove(run, entry, threads))
        if verified.parity.problem or verified.proof.interrupted:
            raise _NotKept
        timeless = dataclasses.replace(verified, call_ms=0.0, load_ms=0.0)
        return {"verified": json.dumps(to_json(timeless, run.store.root))}

    try:
        kept = artifacts.obtain(run.store, "proof", _key(run, entry, threads), build, shared=False)
    except _NotKept:
        return made[0]
    if made:
        return made[0]
    proved = from_json(Verified, json.loads(kept.facts["verified"]), run.store.root)
    with lock.working(), run.child(entry.runtime, entry.log) as child:
        contestant = child.hold(Contestant, entry.load_spec(threads), run.tolerance(entry))
        now = contestant.verify(compare=False)
    if now.labels != proved.labels:
        return prove(run, entry, threads)
    proof = dataclasses.replace(proved.proof, reused=True)
    return dataclasses.replace(proved, proof=proof, call_ms=now.call_ms, load_ms=now.load_ms)


def _key(run: Run, entry: Entry, threads: int) -> dict[str, Any]:
    prepared, snapshot = entry.prepared, entry.prepared.snapshot
    assert prepared.artifact and snapshot and entry.artifact
    packages = entry.runtime.packages
    return {
        "artifact": entry.artifact.digest,
        "compiled": entry.compiled and entry.compiled.digest,
        "setting": repr(entry.setting),
        "threads": threads,
        "tolerance": run.tolerance(entry),
        "snapshot": [snapshot.fingerprint, prepared.artifact.digest],
        "probes": key_of(repr((snapshot.behaviour, snapshot.details, snapshot.scored))),
        **arithmetic_identity(),
        "environment": [entry.environment(run).id, packages and packages.name],
        "code": registry.code_digest(entry.setting),
    }
