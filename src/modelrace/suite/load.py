"""From a target or suite file, flags and --set overrides to one validated Suite."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from modelrace.errors import BadInput
from modelrace.redaction import redacted
from modelrace.spec.targets import user_path
from modelrace.suite.paths import anchored, require_files, with_train_split
from modelrace.suite.spec import Suite
from modelrace.suite.yaml_text import parse_yaml, read_yaml

_NESTED = ("args", "preprocess", "train", "tolerances")


def load_suite(
    target: str | Path | Suite, options: Mapping[str, Any], overrides: Sequence[str] = ()
) -> Suite:
    """Options beat the file, and overrides beat both. Files come back as absolute paths."""
    folder, origin = Path.cwd(), ""
    if isinstance(target, Suite):
        data = target.model_dump(exclude_none=True)
    elif str(target).lower().endswith((".yaml", ".yml")):
        path = user_path(target)
        data, folder, origin = read_yaml(path), path.resolve().parent, f"{target}: "
        if not isinstance(data, dict):
            raise BadInput(f"{target} must hold keys and values, such as 'target: builtin:tcn'.")
    else:
        data = {"models": [str(target)]}
    data = anchored(data, folder)
    if isinstance(data.get("models"), list):
        data["models"] = [{"target": m} if isinstance(m, str) else m for m in data["models"]]
    for key, value in options.items():
        if value is not None:
            _assign(data, key, value)
    for override in overrides:
        _assign(data, *key_and_value(override, "--set", "threads=1,2"))
    try:
        suite = Suite.model_validate(data)
    except ValidationError as error:
        raise BadInput(origin + explain_error(error, located=bool(origin))) from None
    for model in suite.settled_models():
        require_files(model.cases()[0])
    if "int8" in (suite.precision or ()):
        return suite.with_models([with_train_split(model) for model in suite.settled_models()])
    return suite


def key_and_value(text: str, flag: str, example: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise BadInput(f"{flag} takes KEY=VALUE, as in {flag} {example}, not '{text}'.")
    parts = key.strip().split(".")
    suite_key = "args" if flag == "--arg" or "args" in parts else parts[-1]
    return key.strip(), parse_yaml(value, f"{flag} {key}", suite_key)


def _assign(data: dict[str, Any], key: str, value: Any) -> None:
    """Set KEY or SECTION.KEY for every model, or, after models.INDEX, for one."""
    models = data["models"] if isinstance(data.get("models"), list) else []
    parts, owners = key.split("."), [data, *(m for m in models if isinstance(m, dict))]
    if parts[0] == "models" and len(parts) > 2 and parts[1].isdecimal():
        chosen = models[int(parts[1]) :][:1]
        parts, owners = parts[2:], [model for model in chosen if isinstance(model, dict)]
    if "args" not in parts:
        value = anchored(value, Path.cwd(), parts[-1])
    match parts:
        case [name] if owners:
            for owner in owners:
                owner.pop(name, None)
            owners[0][name] = value
            if key == "target":
                data.pop("models", None)
        case [section, name] if owners and section in _NESTED:
            inherited = data.get(section)
            for owner in (o for o in owners if o is owners[0] or section in o):
                before = owner.get(section, inherited)
                before = {"function": before} if isinstance(before, str) else before
                owner[section] = {**(before if isinstance(before, dict) else {}), name: value}
        case _:
            raise BadInput(
                f"Can't set '{key}'. Use a top-level key, {'.KEY, '.join(_NESTED)}.KEY, or "
                f"models.INDEX.KEY with an index below {len(models)}."
            )


def explain_error(error: ValidationError, located: bool) -> str:
    first = error.errors()[0]
    # pydantic also lists the member of a union that it tried.
    path = [part for part in first["loc"] if isinstance(part, int) or part.isidentifier()]
    place = ".".join(map(str, path))
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, BadInput):
        whole_sentence = str(cause)[0].isupper() or str(cause)[0] == "'"
        return f"{place}: {cause}" if place and (located or not whole_sentence) else str(cause)
    if first["type"] == "missing":
        return f"{place} is missing."
    given = redacted(repr(first["input"]))
    field = [part for part in path if isinstance(part, str)][-1:]
    return f"{place if located else ''.join(field)}: {first['msg']}, not {given:.80}."
