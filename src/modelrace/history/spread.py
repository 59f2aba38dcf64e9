"""What the same contestant gave in earlier races, since an interval covers only one."""

from collections.abc import Sequence

import pyarrow.compute as pc

from modelrace.history.index import read_index
from modelrace.history.series import with_series
from modelrace.store.layout import Store
from modelrace.store.tables import Row

_THE_SAME = """series host environment_id code_digest weights_digest structure_digest
    artifact_digest options tuned dynamic model_args"""
_LAST = 20


def with_earlier_speedups(store: Store, race: Sequence[Row]) -> list[Row]:
    """Without an artifact from the cache, nothing here has raced before."""
    if not any(row["artifact_cached"] and row["speedup"] for row in race):
        return list(race)
    usable = (pc.field("model") == race[0]["model"]) & pc.field("speedup").is_valid()
    usable &= ~pc.field("noisy") & (pc.field("race_id") < race[0]["race_id"])
    known = read_index(store).filter(usable).to_pylist()
    found = []
    for row, placed in zip(race, with_series(race), strict=True):
        same = (k for k in known if all(k[name] == placed[name] for name in _THE_SAME.split()))
        if speedups := [k["speedup"] for k in same if _control(k) == _control(row)][-_LAST:]:
            ends = {"earlier_speedup_min": min(speedups), "earlier_speedup_max": max(speedups)}
            row = row | ends | {"earlier_races": len(speedups)}
        found.append(row)
    return found


def _control(row: Row) -> str:
    return str(row["control_id"].removeprefix(row["race_id"]))
