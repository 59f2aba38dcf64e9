"""Telling splits, input columns and label columns by the names that people give them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from modelrace.errors import BadInput, unknown_name
from modelrace.spec.cases import Data

TRAINING_SPLITS = ("train", "training")
VALIDATION_SPLITS = ("validation", "val", "valid", "dev", "eval")
SCORED_SPLITS = (*VALIDATION_SPLITS, "test", "testing")

LABELS = (
    *("label", "labels", "target", "targets", "y", "class", "category", "sentiment"),
    *("fine_label", "class_id", "label_id", "annotation", "segmentation"),
)
TEXTS = ("text", "sentence", "review", "content", "comment", "tweet", "message", "body", "input")
TEXT_PAIRS = (
    ("sentence1", "sentence2"),
    ("premise", "hypothesis"),
    ("question", "sentence"),
    ("question1", "question2"),
    ("text", "text_pair"),
    ("text_a", "text_b"),
    ("text1", "text2"),
)
_BOOKKEEPING = re.compile(r"|id|idx|index|unnamed:_\d+|__index_level_\d+__|.*_id|.*path|file_?name")


def plain(name: str) -> str:
    """A name without the differences that nobody means: case, padding, spaces for underscores."""
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


def split_of(name: str) -> str | None:
    """The split that a file, folder or array is named for, as in x_test or train-00000.parquet."""
    words = re.split("[^a-z]+", name.lower())
    return next((word for word in words if word in TRAINING_SPLITS + SCORED_SPLITS), None)


def choose_split(present: Iterable[str | None], data: Data, place: str) -> str:
    splits = sorted({split for split in present if split})
    for split in TRAINING_SPLITS if data.training else SCORED_SPLITS:
        if split in splits:
            return split
    wanted = "train" if data.training else "validation or test"
    raise BadInput(
        f"{place} has no {wanted} split, only {', '.join(splits)}. Name the part to use itself."
    )


def find_column(name: str, columns: Sequence[str], place: str) -> str:
    if name in columns:
        return name
    for column in columns:
        if plain(column) == plain(name):
            return column
    raise unknown_name(f"column of {place}:", name, columns)


def first_named(names: Sequence[str], columns: Sequence[str]) -> str | None:
    return next((column for name in names for column in columns if plain(column) == name), None)


def text_columns(columns: Sequence[str]) -> list[str]:
    """The column, or pair of columns, whose name says that it is the text."""
    for names in (*TEXT_PAIRS, *((name,) for name in TEXTS)):
        found = [first_named([name], columns) for name in names]
        if all(found):
            return [column for column in found if column]
    return []


def find_label(columns: Sequence[str], data: Data, place: str) -> str | None:
    if data.label_column:
        return find_column(data.label_column, columns, place)
    inputs = set(map(plain, data.input_columns))
    candidates = {c for c in columns if plain(c) in LABELS and plain(c) not in inputs}
    label = first_named(("label", "labels"), sorted(candidates))
    return label or (min(candidates) if len(candidates) == 1 else None)


def unclaimed(columns: Sequence[str], label: str | None) -> list[str]:
    """Those that are neither the label nor an id, an index or a path."""
    return [c for c in columns if c != label and not _BOOKKEEPING.fullmatch(plain(c))]


def choose_columns(
    columns: Sequence[str], likely_inputs: Sequence[str], data: Data, place: str
) -> tuple[list[str], str | None]:
    """The input columns, and the label's if there is one. Anything unclear is refused."""
    inputs = [find_column(name, columns, place) for name in data.input_columns]
    label = find_label(columns, data, place)
    others = unclaimed(columns, label)
    inputs = inputs or [column for column in likely_inputs if column != label]
    inputs = inputs or (others if len(others) == 1 else [])
    if not inputs or (label is None and set(others) - set(inputs)):
        raise unclear_column("label" if inputs else "input", columns, place)
    counts = Counter(columns)
    for column in filter(None, [*inputs, label]):
        if counts[column] > 1:
            raise BadInput(f"{place} has two columns called {column}. Rename one.")
    return inputs, label


def unclear_column(role: str, columns: Sequence[str], place: str) -> BadInput:
    return BadInput(
        f"Can't tell which column of {place} is the {role}; it has {listed(columns, 12)}. "
        f"Name it with --set {role}_column=NAME."
    )


def listed(columns: Sequence[str], most: int = 6) -> str:
    names = [f"{column:.30}" for column in columns]
    return ", ".join(names if len(names) <= most else [*names[: most - 1], "...", names[-1]])


def columns_used(inputs: Sequence[str], label: str | None, columns: Sequence[str]) -> list[str]:
    """A note on the choice, where there was one to make."""
    if len(columns) == len(inputs) + bool(label):
        return []
    return [f"read from {' and '.join(inputs)}" + (f", with labels from {label}" if label else "")]
