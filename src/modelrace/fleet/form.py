"""The run form in Prefect's UI: the few keys of a suite that most people need."""

from collections.abc import Sequence
from typing import Any

from modelrace.engines import registry
from modelrace.spec.settings import CONTROL, PRECISIONS
from modelrace.spec.targets import FORMS
from modelrace.suite import pools

Schema = dict[str, Any]


def short_form(whole: Schema, pool_names: Sequence[str]) -> Schema:
    """In place of `whole`, the schema of the race flow's parameters."""
    engines = [name for name in registry.names() if name != CONTROL]
    added = {name: pools.get(name).engines for name in pool_names}
    model = _object(
        "Model",
        ["target"],
        target=_text("Target", f"{FORMS}."),
        weights=_text("Weights", "A checkpoint's path or address, if the target needs one."),
        input_shape=_text("Input shape", "As in 1,3,224,224. Needed only for a model of your own."),
        data=_text("Data", "A dataset to score every engine on."),
    )
    suite = _object(
        "Race",
        ["models"],
        models={"title": "Models", "type": "array", "items": model, "minItems": 1},
        engines=_choices(
            "Engines",
            engines,
            f"By default {', '.join(name for name in registry.defaults() if name != CONTROL)}. "
            f"Eager always runs.{_installs({name: [name] for name in engines})}",
        ),
        precision=_choices("Precisions", PRECISIONS, "By default fp32."),
        pools=_choices("Pools", pool_names, f"The hosts to race on.{_installs(added)}"),
        budget={
            "title": "Budget",
            "type": "number",
            "description": "Seconds of timing for each contestant. Leave it empty to stop as soon "
            "as the ranking is settled.",
        },
    )
    suite["description"] = "For a suite's other keys, switch this field to JSON."
    store = _text("Store", whole["properties"]["store"]["description"])
    return _object("Parameters", ["suite"], suite=suite, store=store)


def _installs(engines_by_choice: dict[str, Sequence[str]]) -> str:
    sizes = {
        choice: sum(side.size_gb for name in names if (side := registry.get(name).environment))
        for choice, names in engines_by_choice.items()
    }
    large = [f"{choice} installs up to {gb:g} GB" for choice, gb in sizes.items() if gb >= 1]
    return f" On first use, {', and '.join(large)}." if large else ""


def _object(title: str, required: list[str], **fields: Schema) -> Schema:
    placed = {name: field | {"position": at} for at, (name, field) in enumerate(fields.items())}
    return {"title": title, "type": "object", "properties": placed, "required": required}


def _text(title: str, description: str) -> Schema:
    return {"title": title, "type": "string", "description": description}


def _choices(title: str, names: Sequence[str], description: str) -> Schema:
    items = {"type": "string", "enum": [*names]}
    return {"title": title, "type": "array", "items": items, "description": description}
