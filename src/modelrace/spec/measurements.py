"""What a contestant's process reports: its verification, start-up, turns and memory."""

from dataclasses import dataclass, field

from modelrace.spec.graphs import Labels
from modelrace.spec.parity import Parity
from modelrace.spec.proof import Proof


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
    timed_diff: float = 0.0
    """In low-bit, how far from eager it was on the timed input, relative to the output's scale."""
    load_ms: float = 0.0
    proof: Proof = field(default_factory=Proof)

    @property
    def start_up_s(self) -> float:
        """Loading, and the calls for warming up and checking."""
        return (self.load_ms + 4 * self.call_ms) / 1e3


@dataclass(frozen=True)
class Started:
    load_ms: float
    first_call_ms: float
    warmup_calls: int
    warm_ms: float
    """The fastest call so far."""
    requests: int = 1
    """How many are in flight at once."""


@dataclass(frozen=True)
class Timed:
    """What a contestant reports of its turn."""

    latencies_ms: tuple[float, ...]
    first_token_ms: tuple[float, ...]
    overlapped_ms: float | None
    cpu_s: float
    """Since its last turn."""


@dataclass(frozen=True)
class Peaks:
    rss_bytes: int
    device_bytes: int | None
    leak_bytes_per_call: float | None = None
    preprocess_ms: float | None = None
    postprocess_ms: float | None = None
    compute_ms: float | None = None
