"""The parts of a model that are to blame for an export's error."""

from dataclasses import dataclass

from modelrace.spec.arrays import Array

UNMEASURABLE = 3.4e38
"""Stored in place of an infinite error, which JSON can't hold."""


@dataclass(frozen=True)
class Intermediate:
    """A tensor that an artifact computes."""

    values: Array
    module: str | None = None
    """The torch module that it came from, if the artifact says."""


@dataclass(frozen=True)
class Blame:
    module: str
    """As in `named_modules()`. The whole model is ""."""
    kind: str
    source: str | None
    """file:line"""
    own_error: float
    """Its largest difference from eager, as a share of the output's scale. inf for NaN."""
    operator: str | None = None
    problem: str | None = None
    """How it is wrong, if it is beyond the tolerance."""


@dataclass(frozen=True)
class Explanation:
    method: str
    """How `own_error` was measured, in words."""
    blames: list[Blame]
    """Most to blame first."""
