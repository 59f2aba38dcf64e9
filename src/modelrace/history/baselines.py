"""A store's series, and the fixed run that each is compared with."""

import functools
import json
import secrets
import warnings
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from modelrace.errors import DamageWarning, StoreError
from modelrace.history.index import read_index
from modelrace.history.series import could_be
from modelrace.store.layout import Store
from modelrace.store.schema import TABLES
from modelrace.store.tables import (
    Row,
    read_files,
    run_of,
    stamped_files,
    stored_race,
    to_table,
    write_table,
)


class History:
    def __init__(self, store: Store) -> None:
        self.store = store
        results, accepts = (stamped_files(store, name) for name in ("results", "baselines"))
        self.index = read_index(store, results)
        read = dict(read_files(store, accepts, TABLES["baselines"]))
        accepted = (row for table in read.values() for row in table.to_pylist())
        self.accepted: list[Row] = sorted(accepted, key=lambda row: row["accepted_at"])
        indexed = set(self.index["race_id"].unique().to_pylist())
        self.damaged = {file for file in results if file.stem not in indexed} | {*accepts} - {*read}
        """The files of results and baselines that have been found unreadable."""
        self._environment = functools.cache(self._read_environment)
        self._race = functools.cache(self._read_race)

    def baselines(self, run_id: str | None = None) -> dict[str, Row]:
        """By series, as they stood for that run: the accepted row, else the first good one.

        A series whose loss was accepted has none, until it is good again.
        """
        good = self._good(run_id)
        if since := self._accepted_by(run_id):
            places = pc.index_in(good["series"], pa.array(list(since)))
            starts = pc.fill_null(pa.array(list(since.values())).take(places), "")
            good = good.filter(pc.greater_equal(good["run_id"], starts))
        return {row["series"]: row for row in _ends(good, "min")}

    def in_doubt(self, series: Collection[str], run_id: str) -> list[Path]:
        """The damaged files that may hold that run, or the true baseline of one of these series."""
        if not self.damaged:
            return []
        since, known = self._accepted_by(run_id), self.baselines(run_id)

        def matters(file: Path, key: str) -> bool:
            run = run_of(file.name)
            # A later run is no baseline, unless this is the file that accepts it.
            is_results = file.parent.name == "results" and key in known
            last = known[key]["run_id"] if is_results else run_id
            return run == run_id or since.get(key, "") <= run <= last

        return sorted(file for file in self.damaged if any(matters(file, key) for key in series))

    def latest(self, run_id: str | None = None) -> list[Row]:
        """The last good row of each series, with `runs`, the number of its good rows."""
        good = self._good(run_id)
        counts = {
            each["values"]: each["counts"] for each in good["series"].value_counts().to_pylist()
        }
        return [row | {"runs": counts[row["series"]]} for row in _ends(good, "max")]

    def points(
        self, known: Sequence[Row], last: int, run_id: str | None = None
    ) -> dict[str, list[Row]]:
        """For each series, its last rows up to that run, with those that stopped early."""
        table = self.index.filter(pc.field("run_id") <= run_id) if run_id else self.index
        stopped = table.filter(pc.field("status") != "ok")
        numbers, points = (
            pc.index_in(table["series"], pa.array([k["series"] for k in known], pa.string())),
            {},
        )
        numbers = pc.fill_null(numbers, -1).to_numpy()
        for number, row in enumerate(known):
            own = table.take(np.flatnonzero(numbers == number)[-last:]).to_pylist()
            alike = (pc.field("model") == row["model"]) & (
                pc.field("contestant") == row["contestant"]
            )
            others = stopped.filter(alike & (pc.field("series") != row["series"]))
            own += [
                r for r in others.slice(max(0, len(others) - last)).to_pylist() if could_be(r, row)
            ]
            points[row["series"]] = sorted(own, key=lambda each: each["race_id"])[-last:]
        return points

    def whole(self, row: Row) -> Row | None:
        """An indexed row with all its columns, unless those are damaged."""
        race = self._race(row["race_id"])
        return next((r | row for r in race if r["contestant_id"] == row["contestant_id"]), None)

    def knows(self, rows: Sequence[Row]) -> bool:
        """Whether one of a run's models has a good row in an earlier run."""
        earlier = self._good(None).filter(pc.field("run_id") < rows[0]["run_id"])
        return not {*earlier["model"].unique().to_pylist()}.isdisjoint(r["model"] for r in rows)

    def packages(self, row: Row) -> dict[str, str]:
        return {**self._environment(row["environment_id"]), **json.loads(row["versions"] or "{}")}

    def is_accepted(self, series: str, run_id: str) -> bool:
        return any((a["series"], a["run_id"]) == (series, run_id) for a in self.accepted)

    def accept(self, run_id: str, series: Collection[str], note: str | None) -> None:
        now = datetime.now(UTC)
        rows = [{"run_id": run_id, "series": s, "accepted_at": now, "note": note} for s in series]
        name = f"{run_id}-{secrets.token_hex(4)}"
        write_table(self.store, "baselines", name, to_table("baselines", rows))
        self.accepted += rows

    def _accepted_by(self, run_id: str | None) -> dict[str, str]:
        return {
            each["series"]: each["run_id"]
            for each in self.accepted
            if run_id is None or each["run_id"] <= run_id
        }

    def _good(self, run_id: str | None) -> pa.Table:
        wanted = pc.field("status") == "ok"
        return self.index.filter(wanted & (pc.field("run_id") <= run_id) if run_id else wanted)

    def _read_race(self, race_id: str) -> list[Row]:
        file = self.store.root / "results" / f"{race_id}.parquet"
        if not (rows := stored_race(self.store, race_id)):
            self.damaged.add(file)
            message = f"{self.store.uri(file)} is damaged, so nothing is compared with it."
            warnings.warn(message, DamageWarning, stacklevel=2)
        return rows

    def _read_environment(self, environment_id: str | None) -> dict[str, str]:
        try:
            return dict(self.store.read_environment(environment_id or "")["packages"])
        except StoreError:
            return {}  # the row itself has the main versions


def _ends(table: pa.Table, end: str) -> list[Row]:
    """Each series' first row (min) or last (max)."""
    places = pa.table({"series": table["series"], "place": np.arange(len(table))})
    chosen = places.group_by("series").aggregate([("place", end)])[f"place_{end}"]
    rows: list[Row] = table.take(chosen.sort()).to_pylist()
    return rows
