"""What makes rows of different runs the same measurement, and what differs between two of them."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from modelrace import units
from modelrace.digests import key_of
from modelrace.engines import registry

Row = dict[str, Any]
Packages = Callable[[Row], Mapping[str, str]]
"""Every library that a row was measured with, and its version."""

# A contestant's name holds its engine, precision and device.
PARTS = (
    *("model", "contestant", "pool", "cpu_model", "race_threads"),
    *("input_shapes", "batch_size", "output_tokens"),
)
# Part of a series' key only where they are set, so that other series keep the keys that they have.
WHERE_SET = ("timed_lengths", "device_name", "device_driver")
_CAUSES = {
    "code": ("code_digest",),
    "weights": ("weights_digest",),
    "options": ("model_args", "dynamic", "tolerance"),
    "data": ("data_digest",),
}
OUTSIDE = "settings that the model reads from outside its code"
TUNER = "the tuner's choice"
_MOST_NAMED = 6


def with_series(rows: Sequence[Row]) -> list[Row]:
    """With `series`, and `race_threads`: a tuned contestant may have chosen to use fewer."""
    threads = {row["contestant_id"]: row["threads"] for row in rows}
    placed = [
        row | {"race_threads": threads.get(row["control_id"], row["threads"])} for row in rows
    ]
    return [row | {"series": _key(row)} for row in placed]


def _key(row: Row) -> str:
    return key_of([*(row[part] for part in PARTS), *filter(None, map(row.get, WHERE_SET))])[:8]


def could_be(row: Row, known: Row) -> bool:
    """A contestant that stopped early doesn't know its shape, or even its host. A new driver may
    be what stopped it."""
    parts = (*PARTS, "timed_lengths", *["device_name"] * bool(known.get("device_name")))
    return all(row.get(part) in (None, known.get(part)) for part in parts)


def describe(row: Row) -> str:
    parts = [row["model"], row["contestant"], units.shapes(row["input_shapes"] or "[]")]
    parts.append(row["output_tokens"] and units.plural(row["output_tokens"], "new token"))
    parts.append(row["race_threads"] and units.plural(row["race_threads"], "thread"))
    parts.append(" on ".join(filter(None, [row["pool"], row["cpu_model"]])))
    parts += [row.get("device_name"), row.get("device_driver") and f"driver {row['device_driver']}"]
    return ", ".join(filter(None, parts))


def causes(before: Row, after: Row, packages: Packages) -> list[str]:
    """What changed, in words. The host comes last."""

    def differs(*columns: str) -> bool:
        return any(before[column] != after[column] for column in columns)

    found = []
    if after["weights_digest"]:
        found = [cause for cause, columns in _CAUSES.items() if differs(*columns)]
    other_recipe = after["recipe"] and differs("recipe")
    if "options" not in found and (other_recipe or _options(before) != _options(after)):
        found.append("options")
    if after["status"] == "ok" and differs("remedy"):
        found.append(f"the remedy ({before['remedy'] or 'none'} -> {after['remedy'] or 'none'})")
    if after["tuned"] and differs("tuned"):
        found.append(TUNER)
    if after["environment_id"] and differs("environment_id", "versions"):
        found += _libraries(packages(before), packages(after))
    if is_same_contestant(found) and before["structure_digest"] and after["structure_digest"]:
        found += [OUTSIDE] if differs("structure_digest") else []
    if is_same_contestant(found) and before["artifact_digest"] and after["artifact_digest"]:
        found += ["the artifact"] if differs("artifact_digest") else []
    if after["host"] and differs("host"):
        found.append(f"the host ({before['host']} -> {after['host']})")
    return found


def is_same_contestant(changed: Sequence[str]) -> bool:
    """The tuner picks among near-equals, so its choice is part of the noise."""
    return all(cause in ("data", TUNER) or cause.startswith("the host") for cause in changed)


def _options(row: Row) -> dict[str, Any]:
    """Without the place of a user's own export, which moves with its content on a fleet."""
    return {k: v for k, v in json.loads(row["options"] or "{}").items() if k != "artifact"}


def _libraries(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    runtimes = (registry.get(name).package for name in registry.built_in())
    names = dict.fromkeys(["python", *runtimes, "transformers", "timm", *sorted({*before, *after})])
    moved = [
        f"{name} {before.get(name, 'absent')} -> {after.get(name, 'absent')}"
        for name in names
        if before.get(name) != after.get(name)
    ]
    more = len(moved) - _MOST_NAMED
    return moved[:_MOST_NAMED] + ([units.plural(more, "more package")] if more > 0 else [])
