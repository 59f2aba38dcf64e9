"""A table of text, which every report format renders."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Cells:
    words: Sequence[str]
    figures: Sequence[str]
    """These two are the headings, from the left."""
    rows: Sequence[Sequence[str]]
