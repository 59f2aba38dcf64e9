"""An image's size, and its boxes, when EXIF says that it is stored on its side."""

from pathlib import Path

from PIL import ExifTags, Image

from modelrace.errors import BadInput, one_line


def upright_size(path: Path, where: str) -> tuple[int, int, int]:
    """Its width and height as a viewer shows it, and its EXIF orientation."""
    try:
        with Image.open(path) as image:
            turn = image.getexif().get(ExifTags.Base.Orientation, 1)
            return (*(image.size[::-1] if turn in (5, 6, 7, 8) else image.size), turn)  # type: ignore[return-value,unused-ignore]
    except Exception as error:  # decoders raise all kinds
        raise BadInput(
            f"{where} is not an image that Pillow can read ({one_line(error)})"
        ) from error


def turned_upright(box: list[float], turn: int, width: int, height: int) -> list[float]:
    """From a box in the stored pixels of an image that lies on its side."""
    y, x, high, wide = box
    x = width - x - wide if turn in (6, 7) else x
    y = height - y - high if turn in (7, 8) else y
    return [x, y, wide, high]
