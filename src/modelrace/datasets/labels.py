"""From labels, as numbers or names, to the model's class numbers."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from modelrace.datasets.text_files import read_text
from modelrace.errors import BadInput, one_line, unknown_name
from modelrace.spec.cases import SORTED

ClassNames = Sequence[Sequence[str]]
"""For each of a model's classes, the names that it goes by."""

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_MOST_CLASSES_MIB = 16
_ALPHABETICAL = "in alphabetical order"
_ADVICE = "Give the model's classes in order with --classes, or --classes sorted."


def number_in(text: str) -> float | None:
    text = {"true": "1", "false": "0"}.get(text.lower(), text)
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def key_of_label(label: object) -> str | None:
    """A label as text, if it could stand for one class. A one-hot row stands for its 1."""
    if isinstance(label, np.ndarray | np.generic):
        if label.size == 1:
            label = label.item()
        elif label.ndim == 1 and np.count_nonzero(label) == 1 and label.max() == 1:
            label = int(label.argmax())
    if isinstance(label, int | float):
        return str(int(label)) if float(label).is_integer() else None
    return label.strip() if isinstance(label, str) else None


def whole_numbers(labels: Mapping[str, str]) -> dict[str, int] | None:
    """Each label as a number, if they all are."""
    numbers = {key: number_in(key) for key in labels}
    whole = {key: int(n) for key, n in numbers.items() if n is not None and n.is_integer()}
    return whole if len(whole) == len(labels) else None


def read_classes(given: Sequence[str] | str) -> list[str]:
    """The names listed, or those in a file: one on each line, or JSON."""
    if not isinstance(given, str):
        return list(given)
    path = Path(given)
    text = read_text(path, _MOST_CLASSES_MIB)
    try:
        if not text.strip():
            raise ValueError("it is empty")
        if path.suffix.lower() != ".json":
            return [line.strip() for line in text.splitlines() if line.strip()]
        names = json.loads(text)
        if isinstance(names, dict):
            if all(isinstance(number, int) for number in names.values()):
                names = {str(number): name for name, number in names.items()}
            names = [names.get(str(number)) for number in range(len(names))]
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise ValueError("expected a list of names, or names and their numbers from 0")
        return names
    except (RecursionError, ValueError) as error:
        raise BadInput(f"Can't read class names from {path.name}: {one_line(error)}") from error


def class_numbers(
    labels: Mapping[str, str],
    data_names: Sequence[str],
    given: Sequence[str] | str | None,
    model_names: ClassNames,
    classes: int | None,
) -> tuple[dict[str, int], str]:
    """The class of each label, and how that was decided.

    `labels` has each distinct label with a place where it occurs, the commonest first. `classes`
    is how many the model tells apart, if that is known.
    """
    numbers, names = whole_numbers(labels), {key: key for key in labels}
    stands_for_names = numbers and all(0 <= n < len(data_names) for n in numbers.values())
    if numbers and stands_for_names:
        names = {key: data_names[number] for key, number in numbers.items()}
    places = {names[key]: where for key, where in labels.items()}

    def through_names(found: dict[str, int], how: str) -> tuple[dict[str, int], str]:
        return {key: found[name] for key, name in names.items()}, how

    if given == SORTED:
        listed = dict.fromkeys(data_names, "the data's list") if stands_for_names else {}
        return through_names(_sorted(listed | places, classes), _ALPHABETICAL)
    if given:
        model_names = [[name] for name in read_classes(given)]
        if classes is not None and len(model_names) != classes:
            raise BadInput(f"--classes has {len(model_names):,} names for {classes:,} classes.")
    index = _index(model_names)
    how = "by the names in --classes" if given else "by the model's class names"
    known = {key: _find(index, name) for key, name in names.items()}
    if numbers is None and not index:
        require_distinct(labels)
        return _sorted(labels, classes), _ALPHABETICAL
    if numbers is None or None not in known.values():
        return through_names(_by_name(places, index), how)
    if stands_for_names and index:
        # Numbers will do only if nothing suggests that the two lists of classes differ.
        agree = all(number in (None, numbers[key]) for key, number in known.items())
        if given or not agree or len(data_names) != len(model_names):
            return through_names(_by_name(places, index), how)
    for key, number in numbers.items():
        if number < 0 or (classes is not None and number >= classes):
            span = "start at 0" if classes is None else f"are 0 to {classes - 1}"
            raise BadInput(
                f"{labels[key]} has the label {key}, and the model's classes {span}. {_ADVICE}"
            )
    return numbers, "by number"


def require_distinct(labels: Mapping[str, str]) -> None:
    """Two labels that differ only in case or a full stop are more often a slip than classes."""
    seen: dict[str, str] = {}
    for key, where in labels.items():
        loose = _plain(unicodedata.normalize("NFKC", key)).rstrip(".") or key
        if (other := seen.setdefault(loose, key)) != key:
            raise BadInput(
                f"{where} has the label '{key}', and {labels[other]} has '{other}'. Spell them "
                "alike, or list the classes with --classes."
            )


def _plain(name: str) -> str:
    if number_in(name) is not None:  # -1 is not 1
        return name.casefold()
    return re.sub(r"[\s_-]+", " ", name.strip().casefold())


def _index(names: ClassNames) -> dict[str, set[int]]:
    """The classes that each name stands for, both as it is spelt and loosely."""
    index: dict[str, set[int]] = {}
    for number, aliases in enumerate(names):
        for name in aliases:
            for spelling in (f"={name}", _plain(name)):
                index.setdefault(spelling, set()).add(number)
    return index


def _find(index: dict[str, set[int]], name: str) -> int | None:
    numbers = index.get(f"={name}") or index.get(_plain(name), set())
    return next(iter(numbers)) if len(numbers) == 1 else None


def _by_name(labels: Mapping[str, str], index: dict[str, set[int]]) -> dict[str, int]:
    numbers = {}
    for key, where in labels.items():
        if (number := _find(index, key)) is not None:
            numbers[key] = number
        elif _plain(key) in index:
            raise BadInput(f"{where}: several classes are called '{key}'. {_ADVICE}")
        else:
            names = [name[1:] for name in index if name.startswith("=")]
            raise BadInput(f"{where}: {unknown_name('class', key, names)} {_ADVICE}")
    return numbers


def _sorted(labels: Mapping[str, str], classes: int | None) -> dict[str, int]:
    """As torchvision's ImageFolder numbers them. That is right only if no class is absent."""
    names = sorted(labels)
    if classes is not None and len(names) != classes:
        rarest = [*labels][-1]
        raise BadInput(
            f"The data has {len(names):,} different labels, and the model has {classes:,} classes. "
            f"The rarest is '{rarest}' ({labels[rarest]}). Correct it, or give the model's classes "
            "in order with --classes."
        )
    return {name: number for number, name in enumerate(names)}
