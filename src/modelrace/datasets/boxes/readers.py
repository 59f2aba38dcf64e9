"""Finding the reader for a detector's data."""

from collections.abc import Iterator
from pathlib import Path

from modelrace.datasets import folders
from modelrace.datasets.boxes import coco, yolo
from modelrace.datasets.samples import Dataset, Picture, Sample
from modelrace.errors import OtherLayout
from modelrace.spec.cases import Data


def find_boxes(data: Data) -> Dataset | None:
    path = Path(data.source)
    if not path.exists():
        return None
    return coco.read(file) if (file := coco.find(path, data)) else yolo.find(path, data)


def open_boxes(data: Data) -> Dataset:
    """Or images alone."""
    if found := find_boxes(data):
        return found
    path = Path(data.source)
    if not (path.is_dir() and folders.holds_images(path)):
        raise OtherLayout(f"{path.name} is not COCO JSON, a YOLO folder or a folder of images.")
    folder = folders.split_within(path, data) or path

    def samples() -> Iterator[Sample]:
        for file in filter(folders.is_image, folders.walk(folder)):
            yield Sample(str(file.relative_to(folder.parent)), Picture(file))

    return Dataset(folder.name, samples, notes=folders.labels_passed_over(path))
