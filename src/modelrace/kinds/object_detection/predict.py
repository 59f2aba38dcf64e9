"""From an image to pixels, and from boxes back to its pixels. Copied into a shipped predict.py."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from modelrace.kinds.image_classification.predict import convert_mode, open_image
from modelrace.kinds.object_detection.boxes import Boxes, Reading, detections
from modelrace.kinds.object_detection.matching import (
    by_image,
    disagreement,
    image_by_image,
    match_boxes,
)
from modelrace.kinds.predict import Manifest, Model, Prepare
from modelrace.spec.arrays import Array, Arrays

Frame = Mapping[str, Any]
"""How an image becomes the model's input."""
_LETTERBOX_GREY = 114


class Placement(NamedTuple):
    """Each is a width and a height, or a left and a top."""

    image: tuple[int, int]
    resized: tuple[int, int]
    canvas: tuple[int, int]
    corner: tuple[int, int] = (0, 0)


def placement_of(size: tuple[int, int], frame: Frame) -> Placement:
    fit, multiple, (high, wide) = frame["fit"], frame["multiple"], frame["size"]
    if fit == "letterbox":
        ratio = min(wide / size[0], high / size[1])
        width, height = (max(1, round(side * ratio)) for side in size)
        if multiple:
            wide, high = (
                wide - (wide - width) // multiple * multiple,
                high - (high - height) // multiple * multiple,
            )
        return Placement(
            size, (width, height), (wide, high), ((wide - width) // 2, (high - height) // 2)
        )
    if fit == "short side":
        # Rounded as transformers does it, so that every pixel is the same.
        short, long = sorted(size)
        wanted = min(frame["short_side"], frame["sides"][1] * short / long)
        sides = (
            (short, long) if round(wanted) == short else (round(wanted), int(wanted * long / short))
        )
        wide, high = (
            side - side % multiple for side in (sides if size[0] <= size[1] else sides[::-1])
        )
    elif fit == "own":
        ratio = min(1, frame["sides"][1] / max(size))
        wide, high = (round(side * ratio) for side in size)
    if fit != "stretch":
        wide, high = (int(np.clip(side, *frame["sides"])) for side in (wide, high))
    return Placement(size, (wide, high), (wide, high))


def framed(image: Image.Image, frame: Frame) -> tuple[Array, Placement]:
    """The model's input [channels, height, width], and where the image lies in it."""
    image = convert_mode(image, "L" if frame["channels"] == 1 else "RGB")
    placement = placement_of(image.size, frame)
    image = image.resize(placement.resized, Image.Resampling[frame["interpolation"].upper()])
    if placement.canvas != placement.resized:
        canvas = Image.new(image.mode, placement.canvas, (_LETTERBOX_GREY,) * frame["channels"])
        canvas.paste(image, placement.corner)
        image = canvas
    pixels = np.stack([np.asarray(band) for band in image.split()]) / np.float32(255)
    mean, std = (np.array(frame[name], np.float32)[:, None, None] for name in ("mean", "std"))
    return (pixels - mean) / std, placement


def boxes_in_image(outputs: Arrays, reading: Reading, placement: Placement) -> Boxes:
    image, resized, canvas, corner = (np.tile(pair, 2) for pair in placement)
    found = detections(outputs, reading)
    corners = found.corners * (canvas if reading["normalised"] else 1)
    corners = (corners.astype(np.float64) - corner) * image / resized
    # transformers leaves a box that overhangs the image as it is.
    return found._replace(
        corners=corners if reading["layout"] == "queries" else corners.clip(0, image)
    )


def from_framed_images(manifest: Manifest) -> Prepare:
    frame = manifest["preprocessing"]["frame"]
    return lambda items: [np.stack([framed(open_image(item), frame)[0] for item in items])]


class Detector(Model):
    def agrees(self, outputs: Arrays, expected: Arrays) -> bool:
        reading, tolerance = (
            self.manifest["preprocessing"]["reading"],
            self.manifest["sample"]["tolerance"],
        )
        if self.manifest["precision"].startswith("int"):
            return bool(disagreement(expected, outputs, reading) <= tolerance)
        pairs = image_by_image(expected, outputs, reading)
        return not any(match_boxes(*pair, reading, tolerance).problem for pair in pairs)

    def predict(self, items: Any, min_score: float = 0.0) -> list[Any]:
        """Every box that was scored, best first, unless `min_score` leaves some out."""
        results = super().predict([items] if isinstance(items, Image.Image) else items)
        return [
            {"boxes": [b for b in each["boxes"] if b["score"] >= min_score]} for each in results
        ]

    def predict_batch(self, items: Sequence[Any]) -> list[Any]:
        settings, images = self.manifest["preprocessing"], [open_image(item) for item in items]
        names, results = settings["names"], []
        filled = [*images, *images[-1:] * (self.manifest["batch"][0] - len(images))]
        outputs = by_image(self.answer(self.prepare(filled)), len(filled))
        for image, own in zip(images, outputs, strict=False):
            placement = placement_of(image.size, settings["frame"])
            found = (each.tolist() for each in boxes_in_image(own, settings["reading"], placement))
            boxes = [
                {"label": names.get(str(label), str(label)), "score": score, "box": box}
                for box, score, label in zip(*found, strict=True)
            ]
            results.append({"boxes": boxes})
        return results
