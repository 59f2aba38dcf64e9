"""A suite's settings for one model, as the plain records that children receive."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from modelrace.errors import BadInput, unknown_name
from modelrace.spec.input_shapes import InputShape
from modelrace.spec.targets import Target
from modelrace.spec.trust import Trust

AXES = ("batch", "sequence", "height", "width")
BOX_FORMATS = tuple(
    corners + scores
    for corners in ("xyxy", "xywh", "cxcywh")
    for scores in ("", "+objectness", "+classes")
)
CIFAR10 = "torchvision:cifar10"
SORTED = "sorted"
"""As `classes`: number the data's labels in alphabetical order."""


@dataclass(frozen=True)
class Range:
    """An axis to leave open. Without bounds, it gets those that suit the model."""

    name: str
    """One of AXES, or INPUT:AXIS."""
    bounds: tuple[int, int] | None = None

    @classmethod
    def parse(cls, text: str) -> "Range":
        name, equals, sizes = (part.strip() for part in text.partition("="))
        if named := re.fullmatch(r"(.+?)\s*:\s*(-?[0-9]{1,2})", name):
            name = f"{named[1]}:{int(named[2])}"
        elif (name := name.lower()) not in AXES:
            raise unknown_name("dynamic axis", name, (*AXES, "INPUT:AXIS"))
        match = re.fullmatch(r"([0-9]{1,6})\s*\.\.\s*([0-9]{1,6})", sizes)
        if equals and not (match and 0 < int(match[1]) < int(match[2])):
            raise BadInput(f"expected a rising range, as in {name}=1..32, not '{text}'")
        return cls(name, (int(match[1]), int(match[2])) if match else None)


@dataclass(frozen=True)
class Data:
    source: str
    """An absolute path, file.py:CALLABLE or CIFAR10."""
    training: bool = False
    """Which split to take, where the source has several."""
    input_columns: tuple[str, ...] = ()
    label_column: str | None = None
    max_samples: int | None = None


@dataclass(frozen=True)
class Recipe:
    data: Data
    eval_data: Data | None
    optimizer: str
    lr: float
    momentum: float
    weight_decay: float
    schedule: str
    augment: tuple[str, ...]
    epochs: int
    batch_size: int
    workers: int
    seed: int
    limit: int | None
    device: str


@dataclass(frozen=True)
class Case:
    """One model at one input size: the unit that is prepared and exported."""

    name: str
    target: Target
    revision: str | None = None
    """On the Hub."""
    random_weights: bool = False
    args: Mapping[str, Any] = field(default_factory=dict, hash=False)
    task: str | None = None
    weights: Path | None = None
    weights_key: str | None = None
    input_shapes: tuple[InputShape, ...] = ()
    inputs: str | None = None
    batch_size: int | None = None
    sequence_length: int | None = None
    prompt: str | None = None
    prompt_length: int | None = None
    new_tokens: int | None = None
    data: Data | None = None
    metric: str | None = None
    classes: tuple[str, ...] | str | None = None
    """Names in the model's order, a file of them, or SORTED."""
    preprocess: Mapping[str, Any] = field(default_factory=dict, hash=False)
    artifacts: tuple[Path, ...] = ()
    recipe: Recipe | None = None
    code: tuple[Path, ...] = ()
    requirements: tuple[str, ...] = ()
    packages: Path | None = None
    """Where the requirements that modelrace's environment lacks have been installed."""
    workdir: Path | None = None
    """The store's copy of the working folder, if the user's code came through the store."""
    trust: Trust = field(default_factory=Trust)
    calibration: Data | None = None
    dynamic: tuple[Range, ...] = ()
    text_prefix: str | None = None
    language: str | None = None
    box_format: str | None = None
    states: tuple[tuple[str, str], ...] = ()
    """Each output that feeds back, and the input that it becomes."""
    chat: bool = False

    @property
    def identity(self) -> tuple[object, ...]:
        """The settings that tell two models apart, whatever their inputs."""
        settings = (self.random_weights, self.args, self.task, self.weights, self.weights_key)
        return (self.target, *settings, self.recipe)

    def __str__(self) -> str:
        batch = f", batch {self.batch_size}" if self.batch_size else ""
        length = self.sequence_length or self.prompt_length
        tokens = f", {length} tokens" if length else ""
        tokens += f", {self.new_tokens} new" if self.new_tokens else ""
        return self.name + batch + tokens
