"""The files that a suite names: made absolute, and looked for before any slow work."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from modelrace.datasets import naming
from modelrace.datasets.boxes.coco import lacks_images
from modelrace.engines import registry
from modelrace.errors import BadInput, unknown_name
from modelrace.spec.cases import CIFAR10, SORTED, Case
from modelrace.spec.targets import PROGRAM, callable_in, is_program, user_path
from modelrace.suite.model import CLASS_FILES, REQUIREMENT_FILES, Model

IN_REPOSITORY = "repo:"
"""Starts a path within the model's git repository."""
IN_STORE = "store:"
"""Starts a path within the store, where a scheduled suite's files are kept."""
CALLABLE = "callable"
"""The key that `with_paths` gives for the file of any file.py:CALLABLE."""

_ELSEWHERE = (IN_REPOSITORY, IN_STORE)
_DOWNLOADABLE = ("https://", "http://", "s3://")
_ALWAYS_PATHS = ("weights", "inputs", "data", "eval_data", "calibration", "artifact", "code")
_MAY_BE_CALLABLES = ("target", "models", "metric", "preprocess", "function")
_SECTIONS = ("", "models", "preprocess", "train")
_FILE_ENDINGS = {"requirements": REQUIREMENT_FILES, "classes": CLASS_FILES}
_HOLDING_PATHS = (*_ALWAYS_PATHS, *_MAY_BE_CALLABLES, *_FILE_ENDINGS, "tokenizer")


def anchored(value: Any, folder: Path, key: str = "", in_repository: bool = False) -> Any:
    """A copy of a suite's settings, not yet validated, with relative paths taken from `folder`."""
    if isinstance(value, dict) and key in _SECTIONS:
        inside = in_repository or bool(value.get("git"))
        return {name: anchored(item, folder, str(name), inside) for name, item in value.items()}
    if isinstance(value, list | tuple) and key != "classes":
        return [anchored(item, folder, key, in_repository) for item in value]
    if not isinstance(value, str | Path) or not (text := str(value).strip()):
        return value
    if "\0" in text:
        raise BadInput(f"{key} holds a NUL character.")

    if text.removeprefix("hf:").startswith(_ELSEWHERE):
        return value
    if key == "git":
        clone = os.path.abspath(folder / user_path(text))  # noqa: PTH100
        return text if ":" in text and not _exists(clone) else clone
    if key == "weights" and text.startswith(_DOWNLOADABLE):
        return text

    def absolute(path: str | Path) -> str:
        if in_repository and not user_path(path).is_absolute():
            return IN_REPOSITORY + os.path.normpath(path)
        # Not resolved: a link's own name says what kind of file it is.
        return os.path.abspath(folder / user_path(path))  # noqa: PTH100

    if key in (*_ALWAYS_PATHS, *_MAY_BE_CALLABLES) and (own := callable_in(text)):
        file = absolute(own[0])
        return f"{os.path.realpath(file) if file.startswith('/') else file}:{own[1]}"
    if key.endswith(("data", "calibration")) and text.lower().replace("-", "") in (
        "cifar10",
        CIFAR10,
    ):
        return absolute(text) if _exists(absolute(text)) else CIFAR10
    if key in _ALWAYS_PATHS and "://" in text:
        raise BadInput(f"{key} must be a local file or folder. Download it first.")
    if key in _ALWAYS_PATHS or (
        text.lower().endswith(_FILE_ENDINGS.get(key, ())) and " @ " not in text
    ):
        return absolute(text)
    if key == "tokenizer" and (text.startswith(".") or _exists(absolute(text))):
        return absolute(text)
    if key in ("target", "models") and is_program(text):
        return absolute(text)
    if key in ("target", "models") and text.startswith("hf:") and (name := text[3:]):
        local = name.startswith((".", "/", "~")) or _exists(absolute(name))
        return f"hf:{absolute(name)}" if local else text
    return text if isinstance(value, Path) else value


def with_paths(model: Model, change: Callable[[str, str], str]) -> dict[str, Any]:
    """A model's settings, with each path or address put through `change(key, path)`."""

    def changed(key: str, value: Any) -> Any:
        if isinstance(value, dict) and key in _SECTIONS:
            return {name: changed(name, item) for name, item in value.items()}
        if isinstance(value, list) and key != "classes":
            return [changed(key, item) for item in value]
        if key not in _HOLDING_PATHS or not isinstance(value, str):
            return value
        if own := callable_in(value):
            return f"{change(CALLABLE, str(own[0]))}:{own[1]}"
        path = value.removeprefix("hf:")
        if path.startswith(("/", *_ELSEWHERE, *_DOWNLOADABLE)):
            return value.removesuffix(path) + change(key, path)
        return value

    settings: dict[str, Any] = changed("", model.model_dump(exclude_none=True))
    return settings


def named_paths(model: Model) -> dict[str, str]:
    """Each path or address that it names, and the key that does."""
    named: dict[str, str] = {}
    with_paths(model, lambda key, path: named.setdefault(path, key))
    return named


def is_elsewhere(model: Model) -> bool:
    """Whether any of its files has to be fetched."""
    return not all(path.startswith("/") for path in named_paths(model))


def with_train_split(model: Model) -> dict[str, Any]:
    """A model's settings, calibrated on the train.tsv beside its dev.tsv, or the like."""
    settings = model.model_dump(exclude_none=True)
    scored = Path(model.data or "")
    split = naming.split_of(scored.name)
    if model.calibration or not (scored.is_absolute() and split in naming.SCORED_SPLITS):
        return settings
    for word in naming.TRAINING_SPLITS:
        name = re.sub(rf"(?<![a-z]){split}(?![a-z])", word, scored.name, count=1, flags=re.I)
        if os.access(scored.with_name(name), os.R_OK) and not lacks_images(scored.with_name(name)):
            return settings | {"calibration": str(scored.with_name(name))}
    return settings


def require_files(case: Case) -> None:
    datasets = [case.data, case.calibration]
    datasets += [case.recipe.data, case.recipe.eval_data] if case.recipe else []
    sources = [data.source for data in datasets if data and data.source != CIFAR10]
    for text in (*sources, case.inputs):
        if text:
            own = callable_in(text)
            _require(own[0] if own else Path(text))
    for text in (case.metric, case.preprocess.get("function")):
        if text and (own := callable_in(text)):
            _require(own[0])
    if case.target.source in ("hf", PROGRAM) and case.target.name.startswith("/"):
        _require(Path(case.target.name))
    if isinstance(case.classes, str) and case.classes != SORTED:
        _require(Path(case.classes))
    requirements = (Path(text) for text in case.requirements if text.startswith("/"))
    for path in (case.target.file, case.weights, *case.code, *case.artifacts, *requirements):
        if path:
            _require(path)
    for folder in case.code:
        if folder.is_absolute() and not folder.is_dir():
            raise BadInput(f"code lists folders, and {folder} is a file.")
    for artifact in filter(Path.is_absolute, case.artifacts):
        registry.get(registry.engine_for_file(artifact)).check_supplied(artifact)


def _exists(path: str | Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - Path.exists raises when access is denied


def _require(path: Path) -> None:
    if not path.is_absolute() or os.access(path, os.R_OK):  # else it is fetched as the run starts
        return
    if _exists(path):
        raise BadInput(f"Can't read {path}: permission denied.")
    try:
        neighbours = [p.name for p in path.parent.iterdir() if p.suffix == path.suffix]
    except OSError:
        neighbours = []
    if not neighbours or len(neighbours) > 1000:
        raise BadInput(f"There is no file or folder {path}.")
    raise unknown_name(f"file in {path.parent}:", path.name, neighbours)
