"""Choosing the contestant of a run that is shipped or explained."""

from collections.abc import Sequence

from modelrace import units
from modelrace.errors import BadInput, ModelraceError, unknown_name
from modelrace.report.verdict import verdict, winner
from modelrace.store.tables import Row, races


def choose(
    rows: Sequence[Row],
    engine: str | None = None,
    model: str | None = None,
    pool: str | None = None,
    race: int | None = None,
) -> Row:
    field = _races_named(rows, model, pool, race)
    chosen = _only([each for each in field if any(r["status"] == "ok" for r in each)] or field[:1])
    if engine:
        return _named(chosen, engine)
    best = winner(chosen)
    if best is None or best["speedup"] is None:
        raise ModelraceError(f"{verdict(chosen)} Name a contestant with --engine.")
    return best


def choose_to_explain(
    rows: Sequence[Row], engine: str, model: str | None, pool: str | None, race: int | None
) -> Row:
    """An engine stands for its contestant that went wrong, and ENGINE-fp32 for the plain one."""
    chosen = _only(_races_named(rows, model, pool, race))
    own = [row for row in chosen if engine in (row["engine"], row["contestant"])]
    own = own or [row for row in chosen if row["contestant"] == engine.replace("-fp32", "")]
    if not own:
        raise unknown_name("engine in this race:", engine, {row["contestant"] for row in chosen})
    row = min(
        own,
        key=lambda r: (
            r["status"] != "mismatch",
            not r["failing_input_uri"],
            r["contestant"] != engine,
        ),
    )
    if row["status"] not in ("ok", "mismatch"):
        raise ModelraceError(
            f"{row['contestant']} has no answers to explain: {row['status']}: {row['reason']}"
        )
    return row


def _races_named(
    rows: Sequence[Row], model: str | None, pool: str | None, race: int | None
) -> list[list[Row]]:
    for column, wanted in (("model", model), ("pool", pool)):
        if wanted and wanted not in (present := {row[column] for row in rows}):
            raise unknown_name(column, wanted, present)
        rows = [row for row in rows if wanted in (None, row[column])]
    field = [each for each in races(rows) if race in (None, _number(each[0]))]
    if not field:
        raise BadInput(f"There is no race {race}. {_listing(races(rows))}")
    return field


def _only(field: list[list[Row]]) -> list[Row]:
    if field[1:]:
        raise BadInput(f"Choose a race with --model, --pool or --race. {_listing(field)}")
    return field[0]


def _named(race: Sequence[Row], name: str) -> Row:
    """An engine stands for its best contestant, and ENGINE-fp32 for the plain one."""
    plain = name.replace("-fp32", "")
    if exact := [r for r in race if plain != name and r["contestant"] == plain]:
        return _named(exact, plain)
    names = {row[column] for row in race for column in ("engine", "contestant")}
    if name not in names:
        raise unknown_name("engine in this race:", name, names)
    own = [row for row in race if name in (row["engine"], row["contestant"])]
    if ranked := [row for row in own if row["rank"]]:
        return ranked[0]
    row = next((row for row in own if row["contestant"] == name), own[0])
    if row["status"] != "ok":
        raise ModelraceError(
            f"{row['contestant']} can't be shipped: {row['status']}: {row['reason']}"
        )
    if row["contestant"] != name:
        raise ModelraceError(
            f"{row['contestant']} is not recommended: {row['unranked']}. To ship it anyway, give "
            f"--engine {row['contestant']}."
        )
    return row


def _number(row: Row) -> int:
    return int(row["race_id"].rpartition("-")[2])


def _listing(field: Sequence[Sequence[Row]]) -> str:
    def described(race: Sequence[Row]) -> str:
        row = next((row for row in race if row["contestant_id"] == row["control_id"]), race[0])
        shapes = units.shapes(row["input_shapes"] or "[]")
        threads = units.plural(row["threads"] or 0, "thread")
        return f"{_number(row)}: {row['model']} {shapes}, {threads}, {row['pool']}"

    more = f"; and {len(field) - 8} more" if field[8:] else ""
    return f"The run has {'; '.join(map(described, field[:8]))}{more}."
