"""COCO JSON."""

import contextlib
import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from modelrace.datasets import folders, naming
from modelrace.datasets.boxes.orientation import turned_upright, upright_size
from modelrace.datasets.labels import number_in
from modelrace.datasets.samples import Dataset, Picture, Sample
from modelrace.datasets.text_files import read_text
from modelrace.errors import BadInput
from modelrace.spec.cases import Data

_MOST_MIB = 1024
_OVERHANG = 0.1
_OTHER_TASKS = ("captions", "person_keypoints", "panoptic", "stuff")


def find(path: Path, data: Data) -> Path | None:
    """The file itself, or the one for this split in a folder."""
    if not path.is_dir():
        return path if path.suffix.lower() == ".json" and _may_be_coco(path) else None
    inner = [entry for entry in folders.visible(path) if entry.is_dir()]
    places = [
        path,
        *(e for e in inner if e.name.lower() == "annotations" or naming.split_of(e.name)),
    ]
    found = [
        file
        for place in places
        for file in folders.visible(place)
        if file.suffix.lower() == ".json"
        and not file.name.startswith(_OTHER_TASKS)
        and _may_be_coco(file)
        and not lacks_images(file)
    ]
    splits = [naming.split_of(str(file.relative_to(path))) for file in found]
    if any(splits) and (found[1:] or data.training):
        chosen = naming.choose_split(splits, data, path.name)
        found = [file for file, split in zip(found, splits, strict=True) if split == chosen]
    if found[1:]:
        raise BadInput(f"{path} holds both {found[0].name} and {found[1].name}. Name one.")
    return found[0] if found else None


def lacks_images(file: Path) -> bool:
    """COCO's annotations come as one download, with those of images that few people fetch."""
    is_official = re.fullmatch(r"instances_train[0-9]{4}\.json", file.name)
    named = (place for place in _image_folders(file) if "train" in place.name)
    return bool(is_official) and not any(map(Path.is_dir, named))


def read(file: Path) -> Dataset:
    content = _content(file)
    try:
        images = sorted(content["images"], key=lambda image: image["id"])
        categories = {int(each["id"]): str(each["name"]) for each in content["categories"]}
        boxes = defaultdict(list)
        for each in content.get("annotations", ()):
            boxes[each["image_id"]].append(each)
        categories = _without_placeholders(categories, content)
        ids = {image["id"] for image in images}
        names = [str(image["file_name"]).replace("\\", "/") for image in images]
    except KeyError as error:
        raise BadInput(f"{file.name} lacks the key {error}, which COCO JSON has.") from None
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise BadInput(f"{file.name} is not COCO JSON: {error}.") from None
    if len(ids) < len(images):
        raise BadInput(f"{file.name} gives two images the same id.")
    if strays := [key for key in boxes if key not in ids]:
        raise BadInput(f"{file.name} has a box in image {strays[0]!r:.40}, and no such image.")
    places = _image_folders(file)
    _require_pixels(file.name, images, boxes)

    def samples() -> Iterator[Sample]:
        for image, name in zip(images, names, strict=True):
            where = f"{file.name}, image {image['id']} ({name:.80})"
            tried = (place / each for each in (name, Path(name).name) for place in places)
            if not (path := next(filter(os.path.isfile, tried), None)):
                raise BadInput(
                    f"{where} is not in {places[0]}, nor in a folder of images beside it."
                )
            own = boxes.get(image["id"], [])
            label = _label(image, own, categories, path, where) if boxes else None
            yield Sample(where, Picture(path), label)

    return Dataset(file.name, samples, categories=categories)


def _may_be_coco(file: Path) -> bool:
    """From its two ends, since it may be very large."""
    try:
        with file.open("rb") as opened:
            start = opened.read(1 << 16)
            opened.seek(max(0, file.stat().st_size - (1 << 16)))
            seen = (start + opened.read()).replace(b"\0", b"")
    except OSError:
        return False
    return bool(re.search(rb'"(images|annotations|categories)"\s*:\s*\[\s*\{', seen)) and bool(
        re.search(rb'"(file_name|bbox|image_id)"', seen)
    )


def _content(file: Path) -> Any:
    try:
        return json.loads(read_text(file, _MOST_MIB))
    except RecursionError:
        raise BadInput(f"{file.name} is nested too deeply.") from None
    except json.JSONDecodeError as error:
        raise BadInput(f"{file.name}, line {error.lineno} is not JSON: {error.msg}.") from None


def _without_placeholders(categories: dict[int, str], content: Any) -> dict[int, str]:
    """Labelling tools add a category 0 with no box: the background, or a parent of the rest."""
    parents = {each.get("supercategory") for each in content["categories"] if int(each["id"])}
    is_placeholder = 0 in categories and (categories[0] in parents or "background" in categories[0])
    is_used = any(each.get("category_id") in (0, "0") for each in content.get("annotations", ()))
    return {n: name for n, name in categories.items() if n or is_used or not is_placeholder}


def _side(image: Any, name: str) -> int:
    return int(number_in(str(image.get(name))) or 0)


def _require_pixels(name: str, images: list[Any], boxes: dict[Any, list[Any]]) -> None:
    """Boxes in another form would only show as a score near 0."""
    ends = []
    for image in images:
        sides = _side(image, "width") or math.inf, _side(image, "height") or math.inf
        for each in boxes.get(image["id"], ()):
            with contextlib.suppress(KeyError, TypeError, ValueError):  # refused as it is read
                x, y, wide, high = map(float, each["bbox"])
                share = max((x + wide) / sides[0], (y + high) / sides[1])
                ends.append((max(x, y, wide, high) <= 1, share > 1 + _OVERHANG))
    if ends and all(is_share for is_share, _ in ends):
        raise BadInput(f"The boxes of {name} are shares of the image. COCO gives pixels.")
    if 4 * sum(overhangs for _, overhangs in ends) > len(ends):
        raise BadInput(
            f"Many boxes of {name} reach far outside their images. Are they x0, y0, x1, y1? COCO "
            "gives x, y, width and height."
        )


def _image_folders(file: Path) -> list[Path]:
    """For instances_val2017.json: val2017, images/val2017 and so on, beside it or above it."""
    split = file.stem.rpartition("_")[2]
    inner = (split, f"images/{split}", f"{split}/images", "", "images", "data")
    return [top / name for top in (file.parent, file.parent.parent) for name in inner]


def _label(
    image: Any, annotations: list[Any], categories: dict[int, str], path: Path, where: str
) -> list[list[float]]:
    width, height, turn = upright_size(path, where)
    stated = _side(image, "width") or width, _side(image, "height") or height
    is_sideways = stated != (width, height)
    if is_sideways and not (turn in (5, 6, 7, 8) and stated == (height, width)):
        raise BadInput(
            f"{where} is {width}x{height}, and its boxes are for {stated[0]}x{stated[1]}. Was it "
            "resized after it was labelled?"
        )
    label = []
    for each in annotations:
        try:
            x, y, wide, high = box = [float(number) for number in each["bbox"]]
            category, area = int(each["category_id"]), float(each.get("area") or wide * high)
            if not math.isfinite(x + y + wide + high + area) or min(wide, high) < 0:
                raise ValueError
        except (KeyError, OverflowError, TypeError, ValueError):
            raise BadInput(
                f"{where} has a box with no category_id, or no bbox of x, y, width and height."
            ) from None
        if category not in categories:
            raise BadInput(f"{where} has a box of category {category}, which is not listed.")
        box = turned_upright(box, turn, width, height) if is_sideways else box
        label.append([category, *box, area, int(each.get("iscrowd") in (1, "1"))])
    return label
