"""What an engine and a kind each contribute to a shipped folder."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from modelrace.spec.arrays import Arrays


@dataclass(frozen=True)
class Definition:
    """A function or class whose source is copied into predict.py."""

    module: str
    name: str

    @classmethod
    def of(cls, value: Callable[..., Any]) -> "Definition":
        return cls(value.__module__, value.__qualname__)


@dataclass(frozen=True)
class ShippedGraph:
    runners: Definition
    settings: Mapping[str, Any]
    requirements: tuple[str, ...]
    optional_files: tuple[str, ...]
    fixed_cache: bool


@dataclass(frozen=True)
class ShippedPreprocessing:
    """How predict.py turns a raw item into the model's inputs."""

    prepare: Definition
    """Takes the manifest, and gives a function from a list of items to a batch of inputs."""
    settings: Mapping[str, Any] | None = None
    requirements: tuple[str, ...] = ()
    raw: str | None = None
    """A sample item, or the name of a file that holds one."""
    expected: Arrays = field(default_factory=list)
    """The inputs that the sample must become."""
    allowed_difference: float = 0.0


@dataclass(frozen=True)
class ShippedKind:
    model: Definition
    """The subclass of `kinds.predict.Model` that runs the graphs and post-processes."""
    takes: str
    """What a raw item is, such as image, text or arrays."""
    preprocessing: ShippedPreprocessing
    inputs: Arrays
    outputs: Arrays
    """These two are what `Model.answer` is checked on."""
    manifest: Mapping[str, Any] = field(default_factory=dict)
    """The kind's own keys of manifest.json."""
    usage: str | None = None
    """predict.py's arguments, if they are more than items."""
