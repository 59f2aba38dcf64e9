"""Learning from pairs of texts, each with a score."""

from collections.abc import Iterator

from modelrace.datasets.samples import Sample
from modelrace.datasets.survey import Survey
from modelrace.errors import BadInput


def scored_pairs(sample: Sample) -> Iterator[Sample]:
    """A pair as it is, or a query with each of its passages. The label stays a list for those."""
    first, *others = sample.value
    if not isinstance(sample.label, list):
        yield sample
        return
    for other, grade in zip(others, sample.label, strict=False):
        yield Sample(sample.where, (first, other), [grade])


def score_of(pair: Sample) -> float:
    return float(pair.label[0] if isinstance(pair.label, list) else pair.label)


def require_contrast(survey: Survey) -> None:
    scores = set()
    for sample in survey.dataset.samples():
        if isinstance(sample.value, str):
            break
        scores |= {score_of(pair) for pair in scored_pairs(sample)}
        if len(scores) > 1:
            return
    raise BadInput(
        f"Training needs pairs whose scores differ, or queries with both relevant passages and "
        f"others, unlike {survey.dataset.name}."
    )
