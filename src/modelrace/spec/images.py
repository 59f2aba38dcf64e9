"""The steps that turn an image into a model's input."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from modelrace.errors import BadInput

PILLOW_MODES = {1: "L", 3: "RGB", 4: "RGBA"}


@dataclass(frozen=True)
class ImageSteps:
    """Resize, crop the centre, scale to 0..1, normalise, and put the channels first."""

    size: tuple[int, int]
    """Height and width."""
    resize: tuple[int, int]
    fit: str = "stretch"
    """stretch to `resize`; or keep the proportions, and cover it or fit inside it."""
    interpolation: str = "bilinear"
    channels: int = 3
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    sides: tuple[Sequence[int], ...] = ()
    """If an image keeps its own size: the least, most and step of its height, and of its width."""

    @classmethod
    def from_json(cls, settings: Mapping[str, Any]) -> "ImageSteps":
        values: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value
            for key, value in settings.items()
        }
        return cls(**values)

    def adapted(self, shape: tuple[int, ...] | None, changes: Mapping[str, Any]) -> "ImageSteps":
        """For another input shape, cropping the same share, and with a suite's changes."""
        steps = self
        if shape:
            if len(shape) != 4 or shape[1] not in PILLOW_MODES:
                raise BadInput(
                    "Images become batch x 1, 3 or 4 channels x height x width, not "
                    f"{'x'.join(map(str, shape))}. For another layout, give preprocess a function."
                )
            height, width = (self.resize[i] * shape[2 + i] // self.size[i] for i in (0, 1))
            size = (shape[2], shape[3])
            steps = dataclasses.replace(self, size=size, resize=(height, width), channels=shape[1])
        settings = {k: v for k, v in changes.items() if k in ("interpolation", "mean", "std")}
        if resize := changes.get("resize"):
            fit = "cover" if len(resize) == 1 else "stretch"
            settings |= {"resize": [resize[0], resize[-1]], "fit": fit}
        steps = self.from_json(dataclasses.asdict(steps) | settings)
        if {len(steps.mean), len(steps.std)} - {1, steps.channels}:
            raise BadInput(
                f"The input has {steps.channels} channels, so preprocess.mean and preprocess.std "
                "need that many values, or one."
            )
        return steps

    def __str__(self) -> str:
        resize, size = ("x".join(map(str, sides)) for sides in (self.resize, self.size))
        verb = {"stretch": "resized to", "cover": "resized to cover", "inside": "fitted inside"}
        parts = [f"{verb[self.fit]} {resize} ({self.interpolation})"]
        if self.fit == "cover" or self.resize != self.size:
            parts.append(f"cropped to {size}")
        if self.sides:
            parts = ["at their own sizes, or the nearest that the export takes"]
        if any(self.mean) or set(self.std) != {1}:
            mean, std = (" ".join(f"{x:.4g}" for x in values) for values in (self.mean, self.std))
            return ", ".join([*parts, f"mean {mean}", f"std {std}"])
        return ", ".join([*parts, "scaled to 0..1 and not normalised"])


IGNORED = 255
"""In a mask, a pixel that belongs to no class."""
