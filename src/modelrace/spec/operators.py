"""A row of an operator profile."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Operator:
    """Its figures are for one timed call, and leave out the operators that it calls."""

    operator: str
    input_shapes: str
    calls: float
    cpu_ms: float | None
    device_ms: float | None = None
