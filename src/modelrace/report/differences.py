"""The samples on which a contestant's answer is furthest from eager's: sentences, or images."""

import difflib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from modelrace.report.verdict import winner
from modelrace.spec.settings import CONTROL
from modelrace.store.layout import Store
from modelrace.store.tables import Row, races

_MOST_RACES = 8

Words = list[tuple[str, bool]]
"""Each word, and whether the other text lacks it."""


@dataclass(frozen=True)
class Differences:
    contestant: str
    is_winner: bool
    samples: list[dict[str, Any]]
    """As docs/store.md describes them. One with texts also gets `eager` and `own` as Words."""


def differences_of(store: Store, rows: Sequence[Row]) -> list[Differences]:
    """The winner's first. Of the rest, only those that gave other sentences or are a mismatch."""
    found = []
    for race in races(rows)[:_MOST_RACES]:
        best = winner(race)
        for row in sorted(race, key=lambda each: each is not best):
            samples = _read(store, row["differences_uri"]) or _generated(row, race)
            if samples and (row is best or row["status"] != "ok" or "texts" in samples[0]):
                marked = [
                    each | _marked(each["texts"]) if "texts" in each else each for each in samples
                ]
                found.append(Differences(row["contestant"], row is best, marked))
    return found


def _read(store: Store, uri: str | None) -> list[dict[str, Any]]:
    """By its place under logs, since the store may have moved. Pruning removes it."""
    content = uri and store.read(store.root / "logs" / uri.rpartition("/logs/")[2])
    return json.loads(content) if content else []


def _generated(row: Row, race: Sequence[Row]) -> list[dict[str, Any]]:
    """A language model's text for the timed prompt, whether or not it is eager's."""
    control = next((each for each in race if each["contestant_id"] == row["control_id"]), row)
    own, eager = row["generated_text"], control["generated_text"]
    if control is row or own is None or eager is None:
        return []
    where = "The same text as eager's" if own == eager else "From the same prompt"
    return [{"where": where, "texts": {"prompt": row["prompt"], CONTROL: eager, "own": own}}]


def _marked(texts: dict[str, str]) -> dict[str, Words]:
    eager, own = texts[CONTROL].split(), texts["own"].split()
    blocks = difflib.SequenceMatcher(None, eager, own, False).get_matching_blocks()
    shared = [{block[side] + n for block in blocks for n in range(block.size)} for side in (0, 1)]
    return {
        name: [(word, place not in same) for place, word in enumerate(words)]
        for name, words, same in ((CONTROL, eager, shared[0]), ("own", own, shared[1]))
    }
