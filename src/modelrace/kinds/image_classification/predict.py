"""From an image to pixels. This source is copied into a shipped predict.py."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from PIL import Image

from modelrace.datasets.pixels import decode_image, in_8_bits
from modelrace.kinds.predict import Manifest, Prepare
from modelrace.kinds.supervised.predict import Classifier, likeliest_class
from modelrace.spec.arrays import Arrays
from modelrace.spec.images import IGNORED, PILLOW_MODES


def steps_for(size: tuple[int, ...], steps: Any) -> Any:
    """For an image of this width and height, which may keep its own size."""
    if not (sides := getattr(steps, "sides", ())):
        return steps
    ratio = min(1, sides[0][1] / size[1], sides[1][1] / size[0])
    own = tuple(
        min(high, low + max(0, round((side * ratio - low) / step)) * step)
        for side, (low, high, step) in zip(size[::-1], sides, strict=True)
    )
    return SimpleNamespace(**vars(steps) | {"size": own, "resize": own, "fit": "stretch"})


def preprocess_image(image: Image.Image, steps: Any) -> np.ndarray:
    """`steps` has the fields of an ImageSteps."""
    steps = steps_for(image.size, steps)
    image = convert_mode(image, PILLOW_MODES[steps.channels])
    mean, std = np.array(steps.mean, np.float32), np.array(steps.std, np.float32)
    grey = np.broadcast_to(np.rint(mean * 255), steps.channels).astype(int)
    fill = tuple(grey) if steps.fit == "inside" else 0
    image = resized_and_cropped(image, steps, Image.Resampling[steps.interpolation.upper()], fill)
    pixels = np.asarray(image, np.float32).reshape(*steps.size, -1) / np.float32(255)
    return np.ascontiguousarray(((pixels - mean) / std).transpose(2, 0, 1))


def resized_and_cropped(
    image: Image.Image, steps: Any, method: Image.Resampling, fill: Any
) -> Image.Image:
    size, corner = placement(image, steps)
    canvas = Image.new(image.mode, steps.size[::-1], fill)
    canvas.paste(image.resize(size, method), corner)
    return canvas


def placement(image: Image.Image, steps: Any) -> tuple[tuple[int, int], tuple[int, int]]:
    """The resized image's width and height, and its left and top in the model's input.

    The rounding is that of torchvision and timm, so that every pixel is the same.
    """
    height, width = steps.resize
    if steps.fit == "cover" and height == width:
        short = min(image.size)
        height, width = (int(height * side / short) for side in (image.height, image.width))
    elif steps.fit != "stretch":
        ratios = (image.height / height, image.width / width)
        ratio = min(ratios) if steps.fit == "cover" else max(ratios)
        height, width = (max(1, round(side / ratio)) for side in (image.height, image.width))
    top, left = (
        -round((have - want) / 2) if have > want else (want - have) // 2
        for have, want in zip((height, width), steps.size, strict=True)
    )
    return (width, height), (left, top)


def convert_mode(image: Image.Image, mode: str) -> Image.Image:
    return in_8_bits(image).convert(mode)


def open_image(image: Any) -> Image.Image:
    return image if isinstance(image, Image.Image) else decode_image(image)


def from_images(manifest: Manifest) -> Prepare:
    steps = SimpleNamespace(**manifest["preprocessing"])

    def prepare(images: Sequence[Any]) -> Arrays:
        return [np.stack([preprocess_image(open_image(image), steps) for image in images])]

    return prepare


class Segmenter(Classifier):
    def predict_batch(self, items: Sequence[Any]) -> list[Any]:
        """Beside the outputs, each pixel's class at the image's own size. 255 was cropped away."""
        images = [open_image(item) for item in items]
        usual, results = SimpleNamespace(**self.manifest["preprocessing"]), []
        batches = [[image] for image in images] if hasattr(usual, "sides") else [images]
        answers = (outputs for batch in batches for outputs in self.outputs_of(batch))
        for image, outputs in zip(images, answers, strict=True):
            steps = steps_for(image.size, usual)
            scores = outputs[self.manifest["main_output"]][0]
            classes = likeliest_class(scores, self.manifest["threshold"]).astype(np.int32)
            size, (left, top) = placement(image, steps)
            mask, nearest = Image.new("I", size, IGNORED), Image.Resampling.NEAREST
            mask.paste(Image.fromarray(classes).resize(steps.size[::-1], nearest), (-left, -top))
            pixels = np.asarray(mask.resize(image.size, nearest)).tolist()
            results.append(self.result(outputs) | {"mask": pixels})
        return results
