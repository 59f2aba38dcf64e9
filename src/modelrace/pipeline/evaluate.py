"""Scoring every contestant on every sample, and comparing it with eager there."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator

from modelrace import units
from modelrace.errors import ChildFailed, Unsupported
from modelrace.jobs import models as jobs
from modelrace.jobs.contestant import Contestant
from modelrace.pipeline.failing_inputs import with_failing_input
from modelrace.pipeline.proof import TIES
from modelrace.pipeline.records import Entry, Run
from modelrace.pipeline.text_gate import judged_on_text
from modelrace.progress import advance, progress
from modelrace.race import gate
from modelrace.race.plan import heats
from modelrace.runner import lock
from modelrace.runner.children import Child
from modelrace.runner.host import available_memory_bytes
from modelrace.spec.measurements import Verified
from modelrace.spec.scores import Score
from modelrace.spec.settings import LOW_BIT
from modelrace.spec.snapshot import REAL


def has_more_inputs(entry: Entry) -> bool:
    """Whether there is data to score it on, or rows of --inputs that its probes didn't cover."""
    snapshot = entry.prepared.snapshot
    if snapshot is None or snapshot.scored or snapshot.windows:
        return snapshot is not None
    return snapshot.behaviour.further_batches > 0 and entry.setting.precision not in LOW_BIT


def score_entries(run: Run, entries: list[Entry], threads: int) -> list[Entry]:
    """A mismatch is scored too, which shows what its difference costs."""
    control, by_name = entries[0], {entry.name: entry for entry in entries}
    needs = {
        entry.name: entry.verified.peak_rss_bytes
        for entry in entries
        if entry.verified and entry.status in ("ok", "mismatch") and has_more_inputs(entry)
    }
    for heat in heats(needs, control.name, available_memory_bytes()):
        if by_name[control.name].ok:
            with lock.working(), contextlib.ExitStack() as stack:
                by_name |= _Heat(run, [by_name[name] for name in heat], threads, stack).score()
    if not by_name[control.name].ok:
        reason = "eager didn't finish, so its answers on the data can't be checked"
        return [e.stopped("skipped", reason) if e.ok else e for e in by_name.values()]
    return list(by_name.values())


class _Heat:
    def __init__(
        self, run: Run, entries: list[Entry], threads: int, stack: contextlib.ExitStack
    ) -> None:
        self._run = run
        self._entries = {entry.name: entry for entry in entries}
        self._control, prepared = entries[0].name, entries[0].prepared
        assert prepared.snapshot
        self._snapshot, scored = prepared.snapshot, prepared.snapshot.scored
        self._what = scored.name if scored else "the rest of the inputs"
        self._count = scored.samples if scored else self._snapshot.behaviour.further_batches
        self._gated = any(entry.setting.precision != "fp32" for entry in entries)
        if self._snapshot.windows:
            self._count = self._snapshot.windows_to_score(self._gated)
            text = scored.name if scored else "the built-in text"
            self._what = f"{units.plural(self._count, 'window')} of {text}"
        self._tolerances = {entry.name: run.tolerance(entry) for entry in entries}
        self._reader = stack.enter_context(run.child(prepared.runtime, prepared.log))
        self._live: dict[str, tuple[Child, Contestant]] = {}
        for entry in entries:
            with self._out_on_error(entry.name, "loading"):
                child = stack.enter_context(run.child(entry.runtime, entry.log))
                contestant = child.hold(Contestant, entry.load_spec(threads), run.tolerance(entry))
                child.pause()
                self._live[entry.name] = child, contestant

    def score(self) -> dict[str, Entry]:
        progress.info("evaluate: %s", self._what)
        with self._out_on_error(self._control, "reading the data"):
            self._scorer = self._reader.hold(jobs.start_scorer, self._snapshot, self._gated)
            while self._control in self._live and self._step():
                pass
            for name in self._live if self._control in self._live else ():
                score, eager = (self._scorer.score(n) for n in (name, self._control))
                entry = self._entries[name]
                wrong = self._scorer.first_wrong(name) if _is_newly_wrong(entry, score) else None
                entry = with_failing_input(self._run, entry, wrong) if wrong else entry
                if differences := self._scorer.differences(name):
                    file = entry.log.with_suffix(".differences.json")
                    self._run.store.write(file, json.dumps(differences).encode())
                    entry = dataclasses.replace(entry, differences=file)
                if self._snapshot.windows:
                    self._entries[name] = judged_on_text(self._run, entry, score)
                else:
                    self._entries[name] = _scored(self._run, entry, score, eager)
        return self._entries

    def _step(self) -> bool:
        batches, read, where = self._scorer.next_batches()
        for name, (child, contestant) in list(self._live.items()) if batches else ():
            # The others are stopped, or their spinning threads would slow this one.
            with self._out_on_error(name, f"at or soon after {where}"):
                child.resume()
                answers = contestant.answer(batches)
                child.pause()
            if name in self._live and self._control in self._live:
                self._scorer.add(
                    name, answers, self._tolerances[name], self._entries[name].is_strict
                )
        advance(f"evaluate: {self._what}", read, self._count)
        return bool(batches)

    @contextlib.contextmanager
    def _out_on_error(self, name: str, when: str) -> Iterator[None]:
        """Bad data ends the run. Anything else is one contestant's failure."""
        try:
            yield
        except (ChildFailed, Unsupported) as error:
            self._live.pop(name, None)
            if self._entries[name].ok:
                self._entries[name] = self._entries[name].stopped("failed", f"{when}: {error}")


def _is_newly_wrong(entry: Entry, score: Score) -> bool:
    return entry.ok and bool(score.parity.problem) and entry.setting.precision not in LOW_BIT


def _with_samples(verified: Verified, score: Score, scored: bool) -> Verified:
    """A dataset's samples include those of the real probes. Further inputs come on top."""
    proof = verified.proof
    real = score.samples + (0 if scored else proof.inputs.get(REAL, 0))
    remarks = list(proof.remarks)
    if score.tied:  # real samples say more than the probes did
        others = [remark for remark in remarks if not remark.startswith(TIES)]
        remarks = [*others, f"{TIES} on {units.plural(score.tied, 'real input')}"]
    proof = dataclasses.replace(
        proof,
        inputs={**proof.inputs, REAL: real},
        worst_diff=max(proof.worst_diff, score.parity.max_rel_diff),
        remarks=tuple(remarks),
    )
    if scored:
        return dataclasses.replace(verified, proof=proof)
    parity, inputs = verified.parity + score.parity, verified.inputs + score.samples
    return dataclasses.replace(verified, proof=proof, parity=parity, inputs=inputs)


def _scored(run: Run, entry: Entry, score: Score, eager: Score) -> Entry:
    assert entry.prepared.snapshot and entry.verified
    scored, is_wrong = entry.prepared.snapshot.scored, _is_newly_wrong(entry, score)
    verified = _with_samples(entry.verified, score, bool(scored))
    entry = dataclasses.replace(entry, score=score if scored else None, verified=verified)
    if is_wrong:
        what = "samples" if scored else "further batches of the inputs"
        count = f"{score.differing:,} of {score.samples:,} {what} differ from eager's"
        entry = entry.stopped("mismatch", f"{count}: {score.parity.problem}")
    if score.unscored and entry.ok:
        entry = entry.stopped("mismatch", f"its answers can't be scored: {score.unscored}")
    if entry.setting.precision == "fp32" or not scored:
        return entry
    assert entry.prepared.snapshot
    trained = entry.prepared.snapshot.is_trained
    gated = gate.on_score(score, eager, run.suite.least_share) if trained else None
    gated = gated or gate.on_likeness(score, scored.by_cosine, run.suite.min_agreement)
    return entry.at_gate(gated, eager)
