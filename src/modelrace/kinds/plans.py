"""What a kind decides as a model is prepared, kept as JSON in its snapshot."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_SCORING_FILE = "scoring.json"
_SHIPPING_FILE = "raw.json"  # stored snapshots have it under this name


@dataclass(frozen=True)
class ScoringPlan:
    preprocessing: Mapping[str, Any]
    metric: str | None
    """None when there are no labels and the model decides no class."""
    labelled: bool
    output: int
    classes: dict[str, int] | None = None
    """Each label's class number."""
    labels_matched: str | None = None
    features: bool = False
    """Without labels: whether the output is a feature vector, which agrees by its cosine."""
    threshold: float | None = None
    """For an output with one score for two classes: above this it means class 1."""

    def save(self, folder: Path) -> None:
        (folder / _SCORING_FILE).write_text(json.dumps(dataclasses.asdict(self), sort_keys=True))

    @classmethod
    def read(cls, folder: Path) -> "ScoringPlan":
        return cls(**json.loads((folder / _SCORING_FILE).read_text()))


@dataclass(frozen=True)
class ShippingPlan:
    preprocessing: Mapping[str, Any]
    output: int
    labels: list[str] | None = None
    """The name of each class."""
    threshold: float | None = None
    masks: bool = False
    """Whether the output is a score for each class at each pixel."""
    states: Sequence[Sequence[int]] = ()
    """As in Behaviour."""

    def save(self, folder: Path) -> None:
        (folder / _SHIPPING_FILE).write_text(json.dumps(dataclasses.asdict(self), sort_keys=True))

    @classmethod
    def read(cls, folder: Path) -> "ShippingPlan":
        saved = json.loads((folder / _SHIPPING_FILE).read_text())
        known = (field.name for field in dataclasses.fields(cls))
        return cls(**{name: saved[name] for name in known if name in saved})
