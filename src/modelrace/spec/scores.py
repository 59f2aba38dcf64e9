"""A contestant's score on a dataset, and its outcome at the accuracy gate."""

import operator
from dataclasses import dataclass

from modelrace.spec.parity import Parity

PERPLEXITY = "perplexity"
"""As a gate's measure: the multiple of eager's, for which the limit is the most."""


@dataclass(frozen=True)
class PairedSums:
    """Running sums over pairs of a contestant's score and eager's on the same samples."""

    count: int = 0
    own: float = 0.0
    eager: float = 0.0
    own_squared: float = 0.0
    eager_squared: float = 0.0
    product: float = 0.0

    @classmethod
    def of(cls, own: float, eager: float) -> "PairedSums":
        return cls(1, own, eager, own * own, eager * eager, own * eager)

    def __add__(self, other: "PairedSums") -> "PairedSums":
        return PairedSums(*map(operator.add, vars(self).values(), vars(other).values()))

    @property
    def binary(self) -> bool:
        """Whether each sample is simply right or wrong."""
        return (self.own, self.eager) == (self.own_squared, self.eager_squared)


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
    direction: int = 1
    """1 if a higher value is better, -1 if a lower one is, and 0 if that isn't known."""
    pairs: PairedSums | None = None
    """For a metric that is a mean over samples."""
    parts: tuple[float, ...] = ()
    """For any other, its value on each tenth of them."""
    tied: int = 0
    """Samples whose tied values came back in another order."""
    coarse: bool = False
    unscored: str | None = None
    """Why its answers broke the metric, if they did."""
    change: tuple[float, float] | None = None
    """The 95% interval of its value less eager's, by a paired bootstrap."""
    overlap: float | None = None
    """For vectors: the share of eager's nearest neighbours that it finds too."""
    step: float | None = None
    """About what one more wrong word or box changes its value by."""
    is_error_rate: bool = False
    kl_divergence: float | None = None
    """For a generator, whose value is its perplexity: the mean for a token, from eager, in nats."""
    eager_value: float | None = None
    tokens: int = 0


@dataclass(frozen=True)
class GateResult:
    """A contestant at the accuracy gate, with the 95% interval if there is one."""

    measure: str
    """score, for the share of eager's score that it keeps; agreement; cosine; neighbours;
    word accuracy, for the share that it keeps of 1 less eager's error rate; or PERPLEXITY."""
    value: float
    low: float | None
    high: float | None
    limit: float
    one_error: float = 0.0
    """What one wrong word costs. That alone never fails the gate."""

    @property
    def outcome(self) -> str:
        if self.measure == PERPLEXITY:
            proven = self.high is not None and self.high <= self.limit
            return (
                "failed" if not self.value <= self.limit else "passed" if proven else "not proven"
            )
        # 99 of 100 is exactly 99%, whatever the rounding.
        if self.value < min(self.limit, 1 - self.one_error) - 1e-12:
            return "failed"
        return "passed" if self.low is not None and self.low >= self.limit else "not proven"


@dataclass(frozen=True)
class Trial:
    """A quantised artifact on the samples that it was calibrated on."""

    agreement: float
    """The share of samples that get eager's answer, or of tokens."""
    error: float
    """The median sample's largest difference from eager, relative to the output's scale."""
    right: int | None = None
    eager_right: int | None = None
    score: float | None = None
    eager_score: float | None = None
    kept: float | None = None
    """By any metric but top-1 of class scores: both scores, and the share of eager's it keeps."""
    kl_divergence: float | None = None
    """For a generator, whose scores are perplexities."""
