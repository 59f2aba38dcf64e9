"""An engine's artifact, and the settings that it is loaded with."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from modelrace.spec.settings import Setting
from modelrace.spec.snapshot import Snapshot

GRAPH_FILE = "graph.txt"
SUPPLIED = "supplied"
"""The export method of a user's own artifact."""
SEVEN_BITS = "weights use 7 bits, or sums would saturate on x86 without VNNI"


@dataclass(frozen=True)
class Exported:
    files: list[str]
    """What has to be deployed. Their total is the artifact's size."""
    weight_dtype: str | None
    method: str | None = None
    delegated_share: float | None = None
    frozen_at: str | None = None
    """Where the export fixed something that the model reads from its input's values."""
    recipe: str | None = None
    """How it was quantised."""
    recipe_notes: str = ""
    remark: str | None = None
    scheme: str | None = None
    group_size: int | None = None
    weight_bytes: int | None = None
    """For a decoder: the format of its weights, how many share a scale, and the size of all."""
    calibrated: bool = False
    """Whether a decoder's recipe fitted anything to the calibration text."""
    precision: str | None = None
    """What it is raced as, where the artifact settles that, as a user's own file does."""

    def inside(self, subfolder: Path) -> "Exported":
        return dataclasses.replace(self, files=[str(subfolder / name) for name in self.files])

    @staticmethod
    def joined(graphs: "Sequence[Exported]") -> "Exported":
        """A model's graphs as one artifact. It is as frozen and as undelegated as the worst."""
        shares = [each.delegated_share for each in graphs if each.delegated_share is not None]
        return dataclasses.replace(
            graphs[0],
            files=[name for each in graphs for name in each.files],
            delegated_share=min(shares, default=None),
            frozen_at=next(filter(None, (each.frozen_at for each in graphs)), None),
        )


@dataclass(frozen=True)
class LoadSpec:
    """The artifact, device and thread count that a child needs to load a contestant."""

    setting: Setting
    snapshot: Snapshot
    artifact: Path
    threads: int
    compiled: Path | None = None
    supplied: bool = False
    """Whether the artifact is the user's own export, which runs as it is."""
    profiling: bool = False
    timed_allowance: tuple[float, ...] = ()
    """From its `Proof`."""
