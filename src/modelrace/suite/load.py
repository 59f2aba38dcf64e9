"""From a target or suite file, flags and --set overrides to one validated Suite."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from modelrace.errors import BadInput, unknown_name
from modelrace.suite.spec import Suite
from modelrace.suite.targets import Target, user_path
from modelrace.suite.yaml_text import parse_yaml, read_yaml


def load_suite(
    target: str | Path | Suite, options: Mapping[str, Any], overrides: Sequence[str] = ()
) -> Suite:
    """Options beat the file, and overrides beat both. Model files come back as absolute paths."""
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
    if isinstance(data.get("models"), list):
        # Each gets its own copy, since YAML aliases may share one.
        data["models"] = [
            {"target": model} if isinstance(model, str) else copy.deepcopy(model)
            for model in data["models"]
        ]
    for key, value in options.items():
        if value is not None:
            _assign(data, key, value)
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key.strip():
            raise BadInput(f"--set takes KEY=VALUE, as in --set threads=1,2, not '{override}'.")
        _assign(data, key.strip(), parse_yaml(text, f"--set {key}"))
    try:
        suite = Suite.model_validate(data)
    except ValidationError as error:
        raise BadInput(origin + _explain(error, located=bool(origin))) from None
    return _with_files_found(suite, folder)


def _assign(data: dict[str, Any], key: str, value: Any) -> None:
    """Set a top-level key for every model, or models.INDEX.KEY for one."""
    models = data["models"] if isinstance(data.get("models"), list) else []
    match key.split("."):
        case [name]:
            data[name] = value
            if name == "target":
                data.pop("models", None)
            for model in models:
                if isinstance(model, dict):
                    model.pop(name, None)
        case ["models", index, name] if index.isdecimal() and int(index) < len(models):
            if isinstance(models[int(index)], dict):
                models[int(index)][name] = value
        case _:
            raise BadInput(
                f"Can't set '{key}'. Use a top-level key, or models.INDEX.KEY with an index "
                f"below {len(models)}."
            )


def _explain(error: ValidationError, located: bool) -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, BadInput):
        whole_sentence = str(cause)[0].isupper() or str(cause)[0] == "'"
        return f"{place}: {cause}" if place and (located or not whole_sentence) else str(cause)
    if first["type"] == "missing":
        return f"{place} is missing."
    field = [part for part in first["loc"] if isinstance(part, str)][-1:]
    return f"{place if located else ''.join(field)}: {first['msg']}, not {first['input']!r:.80}."


def _with_files_found(suite: Suite, folder: Path) -> Suite:
    models = []
    for model in suite.models:
        target = Target.parse(model.target).anchored(folder)
        if target.file and not target.file.is_file():
            neighbours = [path.name for path in target.file.parent.glob("*.py")]
            if not neighbours:
                raise BadInput(f"There is no file {target.file}.")
            raise unknown_name(f"file in {target.file.parent}:", target.file.name, neighbours)
        models.append(model.model_copy(update={"target": str(target)}))
    return suite.model_copy(update={"models": models})
