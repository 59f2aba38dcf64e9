"""CIFAR-10, in the form that torchvision downloads."""

import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.datasets.samples import Dataset, Picture, Sample
from modelrace.errors import BadInput, one_line
from modelrace.spec.cases import Data

_FOLDER = "cifar-10-batches-py"
_CLASSES = (
    "airplane",
    "automobile",
    "bird",
    "cat",
    "deer",
    "dog",
    "frog",
    "horse",
    "ship",
    "truck",
)
_NEEDED = {"_reconstruct", "_frombuffer", "ndarray", "dtype", "scalar", "encode"}


class _ArraysOnly(pickle.Unpickler):
    """The batches are pickles, and a folder of them could have come from anywhere."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] not in ("numpy", "_codecs") or name not in _NEEDED:
            raise pickle.UnpicklingError(f"it would run {module}.{name}")
        return super().find_class(module, name)


def find(folder: Path) -> Path | None:
    for place in (folder, folder / _FOLDER):
        if (place / "test_batch").is_file() or (place / "data_batch_1").is_file():
            return place
    return None


def download() -> Path:
    import torch
    from filelock import FileLock
    from torchvision.datasets import CIFAR10

    root = Path(torch.hub.get_dir()).parent / "datasets"
    try:
        with FileLock(root / "cifar10.lock"):
            CIFAR10(root, train=False, download=True)
    except Exception as error:
        raise BadInput(
            f"Can't download CIFAR-10 ({one_line(error)}). Give --data a folder that holds it."
        ) from error
    return root / _FOLDER


def read(folder: Path, data: Data) -> Dataset:
    names = [f"data_batch_{number}" for number in range(1, 6)] if data.training else ["test_batch"]

    def samples() -> Iterator[Sample]:
        for name in names:
            images, labels = _load(folder / name)
            for number, (image, label) in enumerate(zip(images, labels, strict=True), 1):
                yield Sample(f"{name}, image {number}", Picture(image.copy()), label)

    return Dataset(f"CIFAR-10 ({'train' if data.training else 'test'})", samples, _CLASSES)


def _load(path: Path) -> tuple[np.ndarray, list[int]]:
    try:
        with path.open("rb") as file:
            loaded = _ArraysOnly(file, encoding="latin1").load()
        batch = {k.decode() if isinstance(k, bytes) else k: v for k, v in loaded.items()}
        labels = [int(label) for label in batch["labels"]]
        return batch["data"].reshape(len(labels), 3, 32, 32).transpose(0, 2, 3, 1), labels
    except Exception as error:
        raise BadInput(f"Can't read {path} as a CIFAR-10 batch: {one_line(error)}") from error
