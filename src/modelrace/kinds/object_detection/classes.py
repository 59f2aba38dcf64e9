"""Matching a dataset's categories with a detector's classes."""

from collections.abc import Mapping

from modelrace.datasets import naming
from modelrace.datasets.labels import read_classes
from modelrace.datasets.survey import Survey
from modelrace.errors import BadInput
from modelrace.models.sources.built import Built
from modelrace.spec.cases import SORTED, Case

_PLACEHOLDERS = ("n/a", "__background__", "background")


def own_names(case: Case, built: Built, survey: Survey | None) -> list[str]:
    """The model's classes, in order, if the user or the model names them."""
    if case.classes == SORTED:
        return sorted(filter(None, survey.dataset.categories.values())) if survey else []
    if case.classes:
        return read_classes(case.classes)
    return [names[0] for names in built.class_names()]


def match_categories(
    survey: Survey, names: list[str], count: int | None, has_background: bool
) -> tuple[dict[int, int], str]:
    """Each category's class number, and how they were matched. `count` is the model's, if known."""
    listed: Mapping[int, str | None] = survey.dataset.categories
    used = {int(box[0]) for sample in survey.dataset.samples() for box in sample.label}
    if not used:
        raise BadInput(f"{survey.dataset.name} has no box in the images that are scored.")
    if names and listed:
        return _by_name(survey.dataset.name, listed, used, names)
    ids = sorted(listed or range(max(used) + 1))
    real = [number for number, name in enumerate(names) if name.lower() not in _PLACEHOLDERS]
    if real and ids[-1] < len(real):
        return dict(zip(ids, real, strict=False)), "by their order among the model's classes"
    if has_background and ids[0] == 0:
        found, how = {each: each + 1 for each in ids}, "by number, after the model's background"
    elif not has_background and len(ids) == count and ids[-1] >= len(ids):
        found, how = {each: place for place, each in enumerate(ids)}, "in the order of their ids"
    else:
        found, how = {each: each for each in ids}, "by number"
    if count and (last := max(found[each] for each in used)) >= count:
        raise BadInput(
            f"{survey.dataset.name} needs a class {last}, and the model has 0 to {count - 1}. Name "
            "the model's classes in order with --classes."
        )
    return found, how


def _by_name(
    dataset: str, listed: Mapping[int, str | None], used: set[int], names: list[str]
) -> tuple[dict[int, int], str]:
    numbers = {naming.plain(name): number for number, name in reversed(list(enumerate(names)))}
    keys = {each: naming.plain(name or "") for each, name in listed.items()}
    found = {each: numbers[key] for each, key in keys.items() if key in numbers}
    lacking = [str(listed[each]) for each in sorted(used - set(found))]
    if len(lacking) == len(used):
        raise BadInput(
            f"The model has no class of {dataset}, such as {lacking[0]:.40}. It has "
            f"{naming.listed(names)}. Name its classes in order with --classes."
        )
    left_out = f", leaving out {naming.listed(lacking)}, which the model lacks" if lacking else ""
    return found, f"by name{left_out}"
