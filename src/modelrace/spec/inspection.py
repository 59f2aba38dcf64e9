"""What `modelrace inspect` and `modelrace project` measure on eager."""

from dataclasses import dataclass

from modelrace.spec.snapshot import Behaviour, ModuleCost, TensorSpec
from modelrace.spec.workload import Workload


@dataclass(frozen=True)
class Inspection:
    name: str
    weights: str
    weight_dtype: str | None
    threads: int
    behaviour: Behaviour
    modules: tuple[ModuleCost, ...]
    latency_ms: dict[str, float]
    share: dict[str, float]
    """Of the very call that the module was timed in."""


@dataclass(frozen=True)
class CountedWork:
    inputs: tuple[TensorSpec, ...]
    workload: Workload | None
    output_tokens: int | None
