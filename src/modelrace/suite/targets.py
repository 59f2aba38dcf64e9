"""The names that stand for a model."""

import os
from dataclasses import dataclass
from pathlib import Path

from modelrace.errors import BadInput, unknown_name

BUILTINS = {"tcn": "modelrace.models.tcn:TemporalConvNet"}
_COLLECTIONS = ("builtin", "timm", "torchvision")
_FORMS = "timm:NAME, torchvision:NAME, builtin:tcn, file.py:CALLABLE or a suite in YAML"


def user_path(text: str | Path) -> Path:
    """A path as typed. Path.expanduser would raise on ~name when there is no such user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


@dataclass(frozen=True)
class Target:
    source: str
    """builtin, timm, torchvision or file."""
    name: str
    file: Path | None = None

    @classmethod
    def parse(cls, text: str) -> "Target":
        path, _, name = text.rpartition(":")
        if path.endswith(".py") and name:
            return cls("file", name, user_path(path))
        if text.rstrip(":").endswith(".py"):
            raise BadInput(f"Name the class or function too, as in {text.rstrip(':')}:build.")
        source, _, name = text.partition(":")
        if not source or not name:
            raise BadInput(f"'{text}' is not a target. Give {_FORMS}.")
        if source not in _COLLECTIONS:
            raise unknown_name("kind of target", source, (*_COLLECTIONS, "file.py"))
        if source == "builtin" and name not in BUILTINS:
            raise unknown_name("built-in model", name, BUILTINS)
        return cls(source, name)

    def anchored(self, folder: Path) -> "Target":
        """The same target, with a relative file taken from `folder`."""
        return Target(self.source, self.name, self.file and (folder / self.file).resolve())

    @property
    def label(self) -> str:
        """The model's name in results. It doesn't change when its folder moves."""
        return f"{self.file.name if self.file else self.source}:{self.name}"

    @property
    def imports(self) -> tuple[str, ...]:
        """The libraries that building it certainly needs."""
        return ("torch", self.source) if self.source in ("timm", "torchvision") else ("torch",)

    def __str__(self) -> str:
        return f"{self.file or self.source}:{self.name}"


@dataclass(frozen=True)
class Case:
    """One model at one input size: the unit that is prepared and exported."""

    name: str
    target: Target
    random_weights: bool = False
    input_shapes: tuple[tuple[int, ...], ...] | None = None
    batch_size: int | None = None

    def __str__(self) -> str:
        return self.name if self.batch_size is None else f"{self.name}, batch {self.batch_size}"
