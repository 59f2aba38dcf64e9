"""Naming a model's classes."""

from pathlib import Path

from modelrace.datasets.labels import read_classes
from modelrace.kinds.plans import ScoringPlan
from modelrace.kinds.resolve import Resolved
from modelrace.spec.cases import SORTED


def class_names(resolved: Resolved, folder: Path, count: int) -> list[str]:
    """Those that the user gave, else the model's own, else the data's."""
    given = resolved.case.classes
    if given and given != SORTED:
        return read_classes(given)
    if not given and len(own := resolved.built.class_names()) > 1:
        # ImageNet's go by a WordNet id first, and then by words.
        return [names[names[0][1:].isdigit() and len(names) > 1] for names in own]
    if not (resolved.survey and (classes := ScoringPlan.read(folder).classes)):
        return []
    listed = resolved.survey.dataset.class_names
    names = {
        number: listed[int(label)] if label.isdecimal() and int(label) < len(listed) else label
        for label, number in classes.items()
    }
    return [names.get(number, str(number)) for number in range(count)]
