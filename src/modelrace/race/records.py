"""What a race takes in and gives back."""

from dataclasses import dataclass, field
from pathlib import Path

from modelrace.engines.base import Labels, Source
from modelrace.errors import ModelraceError
from modelrace.race.noise import Load
from modelrace.race.parity import Parity
from modelrace.runner.children import Runtime


@dataclass(frozen=True)
class Verified:
    parity: Parity
    inputs: int
    labels: Labels
    peak_rss_bytes: int
    call_ms: float
    """Roughly, for planning the race."""
    tokens: list[int] | None = None
    """What a generator made of the first row of the timed prompt."""


@dataclass(frozen=True)
class Peaks:
    rss_bytes: int
    device_bytes: int | None


@dataclass(frozen=True)
class Score:
    """A contestant on a whole dataset."""

    samples: int
    value: float | None
    accuracy: float | None
    agreement: float
    differing: int
    """Samples whose outputs are beyond the tolerance."""
    parity: Parity
    cut_texts: int


@dataclass(frozen=True)
class Started:
    load_ms: float
    first_call_ms: float
    warmup_calls: int
    warm_ms: float
    """The fastest call so far."""


@dataclass(frozen=True)
class Entrant:
    id: str
    source: Source
    runtime: Runtime
    log: Path
    memory_bytes: int
    tolerance: float


@dataclass(frozen=True)
class Turn:
    contestant: str
    process: int
    """Which of the contestant's fresh processes took it."""
    round: int
    """Turns with the same number were taken back to back."""
    latencies_ms: tuple[float, ...]
    load: Load
    disturbed: bool = False
    kept: bool = True
    first_token_ms: tuple[float, ...] = ()


@dataclass
class RaceRecord:
    turns: list[Turn] = field(default_factory=list)
    starts: dict[str, list[Started]] = field(default_factory=dict)
    peaks: dict[str, list[Peaks]] = field(default_factory=dict)
    errors: dict[str, ModelraceError] = field(default_factory=dict)
    heats: int = 1

    @property
    def kept(self) -> list[Turn]:
        """The turns that count: not repeated, and of a contestant that finished."""
        return [turn for turn in self.turns if turn.kept and turn.contestant not in self.errors]

    @property
    def noisy(self) -> bool:
        return any(turn.disturbed for turn in self.kept)
