"""The outcome of comparing outputs with eager's."""

from dataclasses import dataclass

from modelrace.errors import Mismatch


@dataclass(frozen=True)
class Parity:
    max_abs_diff: float = 0.0
    max_rel_diff: float = 0.0
    """The largest difference as a share of its output's scale. The tolerance applies to this."""
    total_abs_diff: float = 0.0
    values: int = 0
    """How many finite values were compared."""
    problem: str | None = None
    choices: int = 0
    same_choices: int = 0
    """These two are unused. They are part of the stored format."""
    tied: int = 0
    """Values that differ only because ties came back in another order."""
    new_nans: int = 0

    @property
    def mean_abs_diff(self) -> float:
        return self.total_abs_diff / self.values if self.values else 0.0

    def __add__(self, other: "Parity") -> "Parity":
        return Parity(
            max(self.max_abs_diff, other.max_abs_diff),
            max(self.max_rel_diff, other.max_rel_diff),
            self.total_abs_diff + other.total_abs_diff,
            self.values + other.values,
            self.problem or other.problem,
            tied=self.tied + other.tied,
            new_nans=self.new_nans + other.new_nans,
        )

    def require(self) -> None:
        if self.problem:
            raise Mismatch(self.problem)
