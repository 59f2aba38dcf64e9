"""Decoding an image, and its range of values. This source is copied into a shipped predict.py."""

from typing import Any

import numpy as np
from PIL import Image, ImageOps


def decode_image(file: Any) -> Image.Image:
    """Upright, as its EXIF says."""
    with Image.open(file) as image:
        # Pillow gives a 16-bit PGM the mode that it gives a TIFF of 32 bits.
        deep = (image.format, image.mode) == ("PPM", "I")
        return ImageOps.exif_transpose(image.convert("I;16") if deep else image)


def in_8_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion would turn everything above 255 white."""
    if image.mode.startswith("I;16"):
        return Image.fromarray(np.rint(np.asarray(image) / 257).astype(np.uint8))
    if image.mode in ("I", "F"):
        pixels = np.asarray(image)
        low, high = pixels.min(), pixels.max()
        if not 0 <= low <= high <= 255 or (image.mode == "F" and 0 < high <= 1):
            kind = "floats" if image.mode == "F" else "signed integers"
            raise ValueError(
                f"its pixels are {kind} from {low:g} to {high:g}, which have no fixed range. Which "
                "values are black and white? Save it scaled to 8 or 16 unsigned bits"
            )
    return image
