"""What a run's rows add up to: a line for each race, and an exit code."""

from collections.abc import Sequence

from modelrace.engines.settings import CONTROL, LOW_BIT
from modelrace.report import units
from modelrace.store.tables import Row


def races(rows: Sequence[Row]) -> list[list[Row]]:
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(row["race_id"], []).append(row)
    return list(grouped.values())


def verdict(race: Sequence[Row]) -> str:
    ranked = sorted((row for row in race if row["rank"]), key=lambda row: row["rank"])
    if not ranked:
        return "No verdict: no contestant finished."
    if not any(row["contestant_id"] == row["control_id"] for row in ranked):
        return "No verdict: eager didn't finish, so there is nothing to measure against."
    opening = "Provisional verdict (noisy host)" if ranked[0]["noisy"] else "Verdict"
    unchecked = [row["contestant"] for row in race if is_unchecked(row)]
    caveat = f" Not checked for accuracy, so not considered: {_listed(unchecked)}."
    return f"{opening}: {_advice(ranked, race)}.{caveat if unchecked else ''}"


def control_name(row: Row, race: Sequence[Row]) -> str:
    return str(next(r["contestant"] for r in race if r["contestant_id"] == row["control_id"]))


def is_unchecked(row: Row) -> bool:
    return row["status"] == "ok" and row["precision"] in LOW_BIT and row["agreement"] is None


def shortfalls(rows: Sequence[Row], named_engines: Sequence[str]) -> list[str]:
    """Why a run exits with 1. Empty when it exits with 0."""
    good = [row for row in rows if row["status"] == "ok"]
    reasons = [
        f"{row['contestant']} {'failed' if row['status'] == 'failed' else 'gave wrong answers'}"
        for row in rows
        if row["status"] in ("failed", "mismatch")
    ]
    reasons += [
        f"{engine} was asked for and has no ok row"
        for engine in named_engines
        if not any(_answers_for(row, engine) for row in good)
    ]
    reasons += [
        f"{name} has no ok row"
        for name in (row["contestant"] for row in rows if _is_supplied(row))
        if all(row["contestant"] != name for row in good)
        and not any(reason.startswith(name) for reason in reasons)
    ]
    exported = {row["model"] for row in good if row["engine"] != CONTROL}
    reasons += [
        f"no export of {row['model']} is ok"
        for row in rows
        if row["engine"] != CONTROL and row["model"] not in exported
    ]
    return list(dict.fromkeys(reasons))


def noise_summary(twins: Sequence[Row]) -> str:
    """What a race of two identical contestants says about this host."""
    twin = next(row for row in twins if row["contestant_id"] != row["control_id"])
    if twin["speedup"] is None:
        return f"No result: {next(row['reason'] for row in twins if row['reason'])}."
    covers = twin["speedup_low"] <= 1 <= twin["speedup_high"]
    return (
        f"Two identical contestants ({twin['engine']} on {twin['model']}) came out "
        f"{abs(twin['speedup'] - 1):.1%} apart. The 95% interval, {twin['speedup_low']:.3f} to "
        f"{twin['speedup_high']:.3f}, {'includes' if covers else 'misses'} the true ratio of 1."
        + (" Other work disturbed the race." if twin["noisy"] else "")
    )


def _is_supplied(row: Row) -> bool:
    return bool(row["contestant"].startswith(f"{row['engine']}:"))


def _answers_for(row: Row, choice: str) -> bool:
    named = row["engine"] == choice.partition("+")[0] and row["contestant"].startswith(choice)
    return named and not _is_supplied(row)


def _advice(ranked: list[Row], race: Sequence[Row]) -> str:
    best = ranked[0]
    control = next(row["contestant"] for row in ranked if row["contestant_id"] == row["control_id"])
    tied = [row["contestant"] for row in ranked if row["tied_with_best"]]
    if len(race) == 1:
        return f"only {control} was raced"
    if len(ranked) == 1:
        proved = "other " if any(map(is_unchecked, race)) else ""
        return f"stay on {control}; no {proved}export is ok"
    if control in tied:
        rivals = [engine for engine in tied if engine != control]
        if not rivals:
            return f"stay on {control}; every export is slower"
        return (
            f"stay on {control}; {_listed(rivals)} only {'tie' if rivals[1:] else 'ties'} with it"
        )
    gain = (
        f"{units.ratio(best['speedup'])}x as fast as {control_name(best, race)} "
        f"({units.ratio(best['speedup_low'])} to {units.ratio(best['speedup_high'])})"
    )
    if len(tied) > 1:
        return f"{_listed(tied)} tie for fastest; {best['contestant']} is {gain}"
    return f"ship {best['contestant']}, {gain}"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
