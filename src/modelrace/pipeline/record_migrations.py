"""Reading earlier formats of races/RACE.json. Each step works on JSON, and imports nothing by name.

Format 1 has no version key. It maps contestants to whole Entry objects, and writes anything but a
plain value as [TAG, CONTENT], where a record's tag is the path that its Python class had.
"""

import json
from typing import Any

from modelrace.pipeline.record_json import ROOT
from modelrace.spec.calls import Slot, to_template
from modelrace.store.layout import Store

_KIND_BY_ITEMS = {"image": "image-classification", "text": "text-classification"}


def from_format_1(content: dict[str, Any], store: Store) -> dict[str, Any]:
    contestants = {name: _contestant(_untagged(entry), store) for name, entry in content.items()}
    return {"format_version": 2, "contestants": contestants}


def _contestant(entry: dict[str, Any], store: Store) -> dict[str, Any]:
    prepared, snapshot = entry["prepared"], entry["prepared"]["snapshot"]
    generation = snapshot.pop("generation")
    snapshot["kind"] = "text-generation" if generation else _kind_of(snapshot, store)
    snapshot["details"] = generation or {}
    call = snapshot["behaviour"]["call"]
    call["args"] = [to_template(argument) for argument in call["args"]]
    call["kwargs"] = {name: to_template(value) for name, value in call["kwargs"].items()}
    return {
        **{key: entry[key] for key in ("setting", "exported", "verified", "supplied", "side")},
        **{key: entry[key] for key in ("artifact", "compiled")},
        "case": prepared["case"],
        "snapshot": snapshot,
        "snapshot_digest": prepared["artifact"]["digest"],
    }


def _kind_of(snapshot: dict[str, Any], store: Store) -> str:
    """By what its raw items are. A snapshot that is gone can't be loaded as any kind."""
    described = store.read(store.root / snapshot["folder"].removeprefix(ROOT) / "raw.json")
    return _KIND_BY_ITEMS.get(json.loads(described or "{}").get("takes"), "tensors")


def _untagged(value: Any) -> Any:
    match value:
        case ["path" | "time", text]:
            return text
        case ["list", items]:
            return [_untagged(item) for item in items]
        case ["tuple", items]:
            return tuple(_untagged(item) for item in items)
        case ["dict", pairs]:
            return dict(_untagged(pairs))
        case ["modelrace.models.calls:Slot", fields]:
            return Slot(fields["index"])
        case [str(), fields]:
            return {name: _untagged(item) for name, item in fields.items()}
    return value
