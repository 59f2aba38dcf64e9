"""A run's rows beside their baselines, and the findings that come of it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from modelrace import units
from modelrace.history import rules, series
from modelrace.history.baselines import History
from modelrace.store.tables import Row, read_table, run_of


@dataclass(frozen=True)
class Alarm:
    """What someone should be told of a run."""

    event: str
    words: str


@dataclass(frozen=True)
class Pair:
    before: Row
    after: Row
    changed: list[str]
    rematch: Row | None

    @property
    def needs_rematch(self) -> bool:
        return rules.needs_rematch(self.before, self.after, self.changed)

    @property
    def awaits_rematch(self) -> bool:
        return self.needs_rematch and (self.rematch is None or bool(self.rematch["problem"]))


def pair_up(
    history: History, rows: Sequence[Row], against: Sequence[Row] | None = None
) -> list[Pair]:
    """Rows of one run, each with its series' baseline, or with its like in another run."""
    run_id = rows[0]["run_id"]
    known = history.baselines(run_id)
    if against is not None:
        known = {row["series"]: row for row in series.with_series(against) if row["status"] == "ok"}
    stored = read_table(history.store, "rematches", run_id).to_pylist()
    # The last counts, but one that couldn't be raced doesn't undo one that was.
    stored.sort(key=lambda each: (not each["problem"], each["raced_at"]))
    rematches = {(each["baseline_id"], each["contestant_id"]): each for each in stored}
    placed = series.with_series(rows)
    matched = {row["series"]: row for row in placed if row["status"] == "ok"}
    for row in (row for row in placed if row["status"] != "ok"):
        matched = {key: row for key, old in known.items() if series.could_be(row, old)} | matched
    pairs = []
    for key, after in matched.items():
        before = known.get(key)
        if not before or (before["run_id"] == run_id and not history.is_accepted(key, run_id)):
            continue
        if not (before := history.whole(before)):
            continue
        rematch = rematches.get((before["contestant_id"], after["contestant_id"]))
        pairs.append(Pair(before, after, series.causes(before, after, history.packages), rematch))
    return pairs


def findings(pairs: Sequence[Pair], limits: rules.Thresholds) -> list[Row]:
    """Worst first."""
    judged = [
        (finding, pair)
        for pair in pairs
        for finding in rules.judge(pair.before, pair.after, pair.changed, pair.rematch, limits)
    ]
    judged.sort(key=lambda each: each[0].severity)
    return [
        {
            **{
                column: pair.before[column]
                for column in ("series", "model", "contestant", "engine")
            },
            "description": series.describe(pair.before),
            **dataclasses.asdict(finding),
            "changed": pair.changed,
            "baseline_run_id": pair.before["run_id"],
            "run_id": pair.after["run_id"],
            "baseline_git_commit": pair.before.get("git_commit"),
            "git_commit": pair.after.get("git_commit"),
            "baseline_macs": pair.before.get("macs"),
            "macs": pair.after.get("macs"),
        }
        for finding, pair in judged
    ]


def thresholds_of(rows: Sequence[Row]) -> rules.Thresholds:
    """Those of the run's suite."""
    stored = {"cost": rows[0]["threshold"], "score": rows[0]["accuracy_threshold"]}
    stored["same_answers"] = rows[0]["require_same_answers"]
    return rules.Thresholds(**{key: share for key, share in stored.items() if share is not None})


def check(history: History, rows: Sequence[Row]) -> tuple[list[Row], Alarm | None]:
    """A run's findings against its baselines, from the rematches that are stored."""
    found = findings(pair_up(history, rows), thresholds_of(rows))
    return found, alarm(rows, found, history.knows(rows)) or damage_alarm(history, rows)


def damage_alarm(history: History, rows: Sequence[Row], against: str | None = None) -> Alarm | None:
    """A check that couldn't be made in full doesn't pass. Call it after `pair_up`."""
    run_id = rows[0]["run_id"]
    if against:
        files = sorted(file for file in history.damaged if run_of(file.name) in (run_id, against))
    else:
        files = history.in_doubt({row["series"] for row in series.with_series(rows)}, run_id)
    if not files:
        return None
    return Alarm(
        "nothing-comparable",
        f"the comparison needs {history.store.uri(files[0])}, which is damaged; restore it, or "
        "set a new baseline with modelrace accept",
    )


def alarm(rows: Sequence[Row], found: Sequence[Row], needs_comparison: bool) -> Alarm | None:
    """A model's first run has nothing to be compared with, and that needs no telling."""
    if not any(row["status"] == "ok" for row in rows):
        return Alarm("nothing-measured", "nothing was measured")
    if count := sum(finding["outcome"] == rules.REGRESSION for finding in found):
        return Alarm("regression", f"found {units.plural(count, 'regression')}")
    if needs_comparison and not found:
        return Alarm("nothing-comparable", "nothing is comparable")
    return None
