"""Parsing a target, such as timm:resnet18 or net.py:build."""

import os
from dataclasses import dataclass
from pathlib import Path

from modelrace.errors import BadInput, unknown_name

BUILTINS = {
    "tcn": "modelrace.models.sources.tcn:TemporalConvNet",
    "resnet18-cifar": "modelrace.models.sources.resnet_cifar:CifarResNet18",
}
_COLLECTIONS = ("builtin", "hf", "timm", "torchvision")
_LIBRARIES = {
    "timm": ("timm",),
    "torchvision": ("torchvision",),
    "hf": ("transformers.modeling_utils",),
}
FORMS = "timm:NAME, torchvision:NAME, hf:ID, builtin:NAME, file.py:CALLABLE, FILE.pt2"
PROGRAM = "program"
"""The source of a target that torch.export saved."""


def user_path(text: str | Path) -> Path:
    """A path as typed. Path.expanduser would raise on ~name when there is no such user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def callable_in(text: str) -> tuple[Path, str] | None:
    """The two parts of file.py:CALLABLE. None for text of another form."""
    path, _, name = text.rpartition(":")
    if path.endswith(".py") and name:
        return user_path(path), name
    if text.rstrip(":").endswith(".py"):
        raise BadInput(f"Name the class or function too, as in {text.rstrip(':')}:build.")
    return None


def is_program(text: str) -> bool:
    return text.lower().endswith(".pt2") and text.partition(":")[0] not in _COLLECTIONS


@dataclass(frozen=True)
class Target:
    source: str
    """builtin, hf, timm, torchvision, file or program."""
    name: str
    file: Path | None = None

    @classmethod
    def parse(cls, text: str) -> "Target":
        if own := callable_in(text):
            return cls("file", own[1], own[0])
        if is_program(text):
            return cls(PROGRAM, text)
        source, _, name = text.partition(":")
        if not source or not name:
            raise BadInput(f"'{text}' is not a target. Give {FORMS} or a suite in YAML.")
        if source not in _COLLECTIONS:
            raise unknown_name("kind of target", source, (*_COLLECTIONS, "file.py"))
        if source == "builtin" and name not in BUILTINS:
            raise unknown_name("built-in model", name, BUILTINS)
        return cls(source, name)

    @property
    def label(self) -> str:
        """The model's name in results. It doesn't change when its folder moves."""
        if self.file:
            return f"{self.file.name}:{self.name}"
        if self.source == PROGRAM:
            return Path(self.name.rpartition(":")[2]).name
        return f"{self.source}:{self.short_name}"

    @property
    def short_name(self) -> str:
        """Its name, or for a folder, the same wherever that is."""
        return Path(self.name).name if self.name.startswith("/") else self.name

    @property
    def imports(self) -> tuple[str, ...]:
        """The libraries that building it certainly needs."""
        source = "torchvision" if str(self) == "builtin:resnet18-cifar" else self.source
        return ("torch", *_LIBRARIES.get(source, ()))

    def __str__(self) -> str:
        return self.name if self.source == PROGRAM else f"{self.file or self.source}:{self.name}"
