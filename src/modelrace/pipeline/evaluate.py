"""Scoring every contestant on every sample, and comparing it with eager there."""

import contextlib
import dataclasses
from collections.abc import Iterator

from modelrace.errors import ChildFailed, Unsupported
from modelrace.jobs import models as jobs
from modelrace.jobs.contestant import Contestant
from modelrace.pipeline.records import Entry, Run
from modelrace.progress import advance, progress
from modelrace.race import gate
from modelrace.race.plan import heats
from modelrace.runner import lock
from modelrace.runner.children import Child
from modelrace.runner.host import available_memory_bytes
from modelrace.spec.scores import Score
from modelrace.spec.settings import LOW_BIT


def score_entries(run: Run, entries: list[Entry], threads: int) -> list[Entry]:
    """A mismatch is scored too, which shows what its difference costs."""
    control, by_name = entries[0], {entry.name: entry for entry in entries}
    needs = {
        entry.name: entry.verified.peak_rss_bytes
        for entry in entries
        if entry.verified and entry.status in ("ok", "mismatch")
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
        assert prepared.snapshot and prepared.snapshot.scored
        self._snapshot, self._scored = prepared.snapshot, prepared.snapshot.scored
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
        progress.info("evaluate: %s", self._scored.name)
        gated = any(entry.setting.precision != "fp32" for entry in self._entries.values())
        with self._out_on_error(self._control, "reading the data"):
            self._scorer = self._reader.hold(jobs.start_scorer, self._snapshot, gated)
            while self._control in self._live and self._step():
                pass
            for name in self._live if self._control in self._live else ():
                score, eager = (self._scorer.score(n) for n in (name, self._control))
                self._entries[name] = _scored(self._run, self._entries[name], score, eager)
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
                self._scorer.add(name, answers, self._tolerances[name])
        advance(f"evaluate: {self._scored.name}", read, self._scored.samples)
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


def _scored(run: Run, entry: Entry, score: Score, eager: Score) -> Entry:
    entry, precision = dataclasses.replace(entry, score=score), entry.setting.precision
    if entry.ok and score.parity.problem and precision not in LOW_BIT:
        count = f"{score.differing:,} of {score.samples:,} samples differ from eager's"
        entry = entry.stopped("mismatch", f"{count}: {score.parity.problem}")
    if precision == "fp32":
        return entry
    assert entry.prepared.snapshot
    # An untrained model's score is chance, which even a ruined copy of it would keep.
    trained = entry.prepared.snapshot.weights not in ("random", "untrained head")
    gated = gate.on_score(score, eager, run.suite.gate) if trained else None
    gated = gated or gate.on_agreement(score.agreement, score.samples, run.suite.min_agreement)
    return entry.at_gate(gated, eager)
