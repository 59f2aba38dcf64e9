"""What an engine declares and does. Anyone may read a declaration; only children do the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from modelrace.models.snapshot import Arrays, Snapshot
from modelrace.runner.children import Runtime

if TYPE_CHECKING:
    import torch

    from modelrace.models.adapter import Adapter

GRAPH_FILE = "graph.txt"
SUPPLIED = "supplied"
"""The export method of a user's own artifact."""


@dataclass(frozen=True)
class Exported:
    files: list[str]
    """What has to be deployed. Their total is the artifact's size."""
    weight_dtype: str | None
    method: str | None = None
    delegated_share: float | None = None
    frozen_at: str | None = None
    """Where the export fixed something that the model reads from its input's values."""


@dataclass(frozen=True)
class Source:
    """All that is needed to load a contestant."""

    engine: str
    snapshot: Snapshot
    artifact: Path
    threads: int
    compiled: Path | None = None
    supplied: bool = False
    """Whether the artifact is the user's own export, which runs as it is."""


@dataclass(frozen=True)
class Labels:
    """What the runtime says that it is doing, as opposed to what it was asked to do."""

    device: str
    threads: int
    compute_precision: str | None


@dataclass(frozen=True)
class Loaded:
    labels: Labels
    bind: Callable[[Arrays], Callable[[], Any]]
    """Gives the unit that is timed: one call on these inputs, with no work of ours inside it."""
    read: Callable[[Any], Arrays]
    """Copies the result of such a call into arrays."""


class Engine(ABC):
    package: ClassVar[str]
    """The distribution that must be installed, and whose version is recorded."""
    export_task: ClassVar[str | None] = None
    """The name of the task that runs `export`. None loads the snapshot itself."""
    export_imports: ClassVar[tuple[str, ...]] = ()
    """What `export` needs that is slow to import. A sweep then imports it only once."""
    compiles: ClassVar[bool] = False
    """Whether it has a step that depends on the host: `compile_key` and `compile`."""
    default: ClassVar[bool] = True
    """Whether it races without being named."""
    supplied_suffixes: ClassVar[tuple[str, ...]] = ()
    """The endings of users' own exports that it takes: `check_supplied` and `adopt`."""
    options: ClassVar[Mapping[str, Any]] = {}
    """The settings that shape its artifact or its speed."""

    @abstractmethod
    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        """What a contestant imports: its own runtime, and nothing else."""

    @abstractmethod
    def load(self, source: Source) -> Loaded: ...

    @abstractmethod
    def devices(self) -> list[str]:
        """The devices that the runtime can see."""

    def export(
        self, model: "Adapter", example: tuple["torch.Tensor", ...], folder: Path
    ) -> Exported:
        raise NotImplementedError

    def check_supplied(self, file: Path) -> list[Path]:
        """The files that make up a user's export, or BadInput. This runs in the coordinator."""
        raise NotImplementedError

    def adopt(self, file: Path, snapshot: Snapshot, folder: Path) -> tuple[Exported, bool]:
        """Copy a user's export to where `load` finds it. Also says if it may hold a branch."""
        raise NotImplementedError

    def compile_key(self, threads: int) -> dict[str, Any]:
        """Everything about the runtime and device that a compiled artifact depends on."""
        raise NotImplementedError

    def compile(self, source: Source, folder: Path) -> tuple[Loaded, float]:
        """Write what `load` will find in `source.compiled`. Also gives the compile time in ms."""
        raise NotImplementedError
