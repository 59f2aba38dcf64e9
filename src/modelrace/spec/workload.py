"""The arithmetic and memory traffic of one call of a model, on any hardware."""

import dataclasses
import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    """Sizes are counts of values, since their bytes depend on the precision."""

    batch_size: int = 1
    spatial_macs: int = 0
    """Of dense 3x3 convolutions of stride 1, which runtimes have shortcuts for."""
    conv_macs: int = 0
    """Of the other dense 2-D convolutions, most of them 1x1."""
    depthwise_macs: int = 0
    matmul_macs: int = 0
    other_macs: int = 0
    """Of 1-D, 3-D and transposed convolutions, and of recurrent layers."""
    weights: int = 0
    weights_read: int = 0
    nonlinear: int = 0
    """Values that go through a softmax, a layer norm or an activation such as GELU."""
    layers: int = 0
    traffic: int = 0
    """Activations read and written. This and `layers` are after the usual fusions."""
    eager_layers: int = 0
    eager_traffic: int = 0
    peak_activations: int = 0
    """The most that are needed at once, if each is freed after its last use."""
    uncounted: bool = False
    """Whether it also has operators whose cost is unknown."""

    @property
    def macs(self) -> int:
        convolutions = self.spatial_macs + self.conv_macs + self.depthwise_macs
        return convolutions + self.matmul_macs + self.other_macs

    def as_json(self) -> str:
        return json.dumps(dataclasses.asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Workload":
        known = {field.name for field in dataclasses.fields(cls)}
        return cls(**{key: value for key, value in json.loads(text).items() if key in known})
