"""YOLO folders: a .txt for each image, with a class and a box on each line."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from modelrace.datasets import folders, naming
from modelrace.datasets.boxes.orientation import upright_size
from modelrace.datasets.labels import number_in, read_classes
from modelrace.datasets.samples import Dataset, Picture, Sample
from modelrace.datasets.text_files import lines_of, read_text
from modelrace.errors import BadInput, one_line
from modelrace.spec.cases import Data

_YAML = (".yaml", ".yml")
_NAME_FILES = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
_LEVELS_UP = 3
_OVERHANG = 0.1


def find(path: Path, data: Data) -> Dataset | None:
    """From its data.yaml, its top folder, or the folder of one split."""
    is_yaml = path.suffix.lower() in _YAML and path.is_file()
    if not (is_yaml or path.is_dir()):
        return None
    images = (
        _named_in(path, data) if is_yaml else _named_within(path, data) or _images_in(path, data)
    )
    if images is None or not (labels := _labels_of(images)):
        if is_yaml:
            raise BadInput(f"{path.name} leads to no folder of images with labels beside it.")
        return None
    source, settings = (path, _settings(path)) if is_yaml else _settings_near(images, labels)
    beside = [labels, *filter(None, [source])]
    names, notes = _names(settings.get("names")), list[str]()

    def samples() -> Iterator[Sample]:
        files = {f.with_suffix(""): f for f in folders.walk(labels) if f.suffix.lower() == ".txt"}
        empty = []
        for image in filter(folders.is_image, folders.walk(images)):
            where = str(image.relative_to(images.parent))
            file = files.get(labels / image.relative_to(images).with_suffix(""))
            empty += [] if file else [where]
            size = upright_size(image, where)[:2]
            boxes = _boxes(file, size, names, "kpt_shape" in settings) if file else []
            notes[:] = (
                [f"{len(empty):,} with no label file, as {empty[0]}, hold nothing"] if empty else []
            )
            yield Sample(where, Picture(image), boxes)

    top = path.parent if is_yaml else path
    name = os.path.relpath(images, top.parent) if images.is_relative_to(top) else images.name
    return Dataset(name, samples, notes=notes, categories=names, beside=beside)


def _child(folder: Path, name: str) -> Path | None:
    return next((e for e in folders.visible(folder) if e.name.lower() == name and e.is_dir()), None)


def _images_in(folder: Path, data: Data) -> Path | None:
    for _ in range(2):
        folder = _child(folder, "images") or folder
        inner = [entry for entry in folders.visible(folder) if entry.is_dir()]
        splits = [naming.split_of(entry.name) for entry in inner]
        if not any(splits):
            break
        if not any(_labels_of(_child(each, "images") or each) for each in inner):
            return None
        folder = inner[splits.index(naming.choose_split(splits, data, folder.name))]
    return folder


def _labels_of(images: Path) -> Path | None:
    """The same place under labels, or else the images' own folder."""
    places = [images]
    for above in (images, images.parent):
        if above.name.lower() == "images" and (labels := _child(above.parent, "labels")):
            places.insert(0, labels / images.relative_to(above))
    first = next(filter(folders.is_image, folders.walk(images)), None) if images.is_dir() else None
    for place in filter(Path.is_dir, places) if first else ():
        texts = (f for f in folders.walk(place) if f.suffix.lower() == ".txt")
        texts = (f for f in texts if f.name.lower() not in _NAME_FILES)
        if place != images and next(texts, None):
            return place
        if any(_is_beside_an_image(file) for file in texts):
            return place
    return None


def _is_beside_an_image(file: Path) -> bool:
    """And starts with numbers, unlike a caption."""
    endings = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
    if not any(file.with_suffix(s).exists() for each in endings for s in (each, each.upper())):
        return False
    words = next((line.split() for _, line in lines_of(file) if line.strip()), [])
    return len(words) >= 5 and None not in map(number_in, words)


def _named_within(folder: Path, data: Data) -> Path | None:
    """Its data.yaml may hold the paths of another machine."""
    with contextlib.suppress(BadInput):
        found = _named_in(folder / "data.yaml", data) if (folder / "data.yaml").is_file() else None
        return found if found and found.is_relative_to(folder) else None
    return None


def _named_in(file: Path, data: Data) -> Path | None:
    settings = _settings(file)
    splits = {naming.split_of(str(key)): value for key, value in settings.items() if value}
    named = splits[naming.choose_split(splits, data, file.name)] if any(splits) else None
    if not isinstance(named, str):
        raise BadInput(f"{file.name} names no one folder of images under val.")
    # Roboflow writes ../valid/images for a folder that is beside the file.
    tops = (file.parent / str(settings.get("path") or ""), file.parent)
    places = (top / each for top in tops for each in (named, named.removeprefix("../")))
    found = next(filter(os.path.isdir, places), None)
    return found and Path(os.path.normpath(found))


def _settings(file: Path) -> dict[Any, Any]:
    import yaml

    try:
        content = yaml.safe_load(read_text(file, 1))
    except (yaml.YAMLError, RecursionError) as error:
        raise BadInput(f"{file.name} is not YAML: {one_line(error)}") from None
    return content if isinstance(content, dict) else {}


def _settings_near(images: Path, labels: Path) -> tuple[Path | None, dict[Any, Any]]:
    above = [each for each in images.parents[:_LEVELS_UP] if each.is_relative_to(_top_of(images))]
    for folder in dict.fromkeys([labels, images, *above]):
        for file in folders.visible(folder):
            if file.suffix.lower() in _YAML and "names" in (settings := _settings(file)):
                return file, settings
            if file.name.lower() in _NAME_FILES:
                return file, {"names": read_classes(str(file))}
    return None, {}


def _top_of(folder: Path) -> Path:
    while folder.name.lower() == "images" or naming.split_of(folder.name):
        folder = folder.parent
    return folder


def _names(listed: Any) -> dict[int, str | None]:
    try:
        pairs = listed.items() if isinstance(listed, dict) else enumerate(listed or ())
        names = {int(number): name for number, name in pairs}
        if isinstance(listed, str) or any(isinstance(n, list | dict) for n in names.values()):
            raise TypeError
    except (TypeError, ValueError):
        raise BadInput("names must be a list, or give a name for each class number.") from None
    return {number: str(name) for number, name in names.items()}


def _boxes(
    file: Path, size: tuple[int, ...], names: dict[int, str | None], has_keypoints: bool
) -> list[list[float]]:
    found = []
    for number, line in lines_of(file):
        if not (words := line.split()):
            continue
        where = f"{file.parent.name}/{file.name}, line {number}"
        values = [n for n in map(number_in, words) if n is not None]
        is_polygon = len(words) >= 7 and len(words) % 2 == 1 and not has_keypoints
        if len(values) < len(words) or not (
            len(words) == 5 or is_polygon or (has_keypoints and words[4:])
        ):
            raise BadInput(
                f"{where} is not a class number, x, y, width and height, parted by spaces."
            )
        category, *shares = values if is_polygon else values[:5]
        if category < 0 or category % 1 or (names and category not in names):
            raise BadInput(f"{where} has the class {category:g}, which is not one of the classes.")
        if (
            min(shares) < -_OVERHANG
            or max(shares) > 1 + _OVERHANG
            or (not is_polygon and min(shares[2:]) < 0)
        ):
            raise BadInput(f"{where} has numbers outside 0 to 1. YOLO gives shares of the image.")
        if is_polygon:
            x, y = min(shares[::2]), min(shares[1::2])
            wide, high = max(shares[::2]) - x, max(shares[1::2]) - y
        else:
            wide, high = shares[2:]
            x, y = shares[0] - wide / 2, shares[1] - high / 2
        box = [x * size[0], y * size[1], wide * size[0], high * size[1]]
        found.append([int(category), *box, box[2] * box[3], 0])
    return found
