"""Finding the reader for whatever --data names."""

import dataclasses
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from modelrace.datasets import arrays, cifar, delimited, folders, json_lines, naming
from modelrace.datasets.samples import Dataset, Sample
from modelrace.datasets.sheets import FindHeader, find_header
from modelrace.datasets.tables import Table, as_dataset
from modelrace.errors import BadInput
from modelrace.spec.cases import CIFAR10, Data
from modelrace.spec.targets import callable_in
from modelrace.usercode.importing import UserCode

_DELIMITED = (".csv", ".tsv", ".tab")
_SUFFIXES = (".parquet", ".pq", ".npz", *_DELIMITED)
_WORKBOOKS = (".xlsx", ".xlsm")
_JSON_LINES = (".jsonl", ".ndjson")
TABLES = (".parquet", ".pq", *_DELIMITED, *_WORKBOOKS, *_JSON_LINES)
_FILES = ".csv, .tsv, .xlsx, .jsonl, .parquet or .npz"


def open_dataset(data: Data, code: UserCode) -> Dataset:
    if data.source == CIFAR10:
        return cifar.read(cifar.download(), data)
    if function := callable_in(data.source):
        from modelrace.datasets import user_function  # it imports torch

        return user_function.read(*function, code, data)
    path = Path(data.source)
    return _open_folder(path, data) if path.is_dir() else _open_file(path, data)


def _open_file(path: Path, data: Data) -> Dataset:
    if path.suffix.lower() == ".npz":
        return arrays.read(path, data)
    return as_dataset(open_table(path, data), data)


def open_table(path: Path, data: Data, find: FindHeader = find_header) -> Table:
    """`find` picks the header of a file that may have a title above it."""
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        from modelrace.datasets import parquet  # pyarrow takes a while to import

        return parquet.open_table(path)
    if suffix in (*_DELIMITED, ".txt"):
        return delimited.open_table(path, data, find)
    if suffix in (*_JSON_LINES, ".json"):
        return json_lines.open_table(path)
    if suffix in _WORKBOOKS:
        from modelrace.datasets import workbooks

        return workbooks.open_table(path, data, find)
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise BadInput(f"Can't read a {suffix} workbook. Save {path.name} as .xlsx or CSV.")
    raise BadInput(
        f"Can't read {path.name} as data. Give a folder of images, a {_FILES} file, cifar10, or "
        "file.py:CALLABLE."
    )


def _open_folder(folder: Path, data: Data) -> Dataset:
    if batches := cifar.find(folder):
        return cifar.read(batches, data)
    if split := folders.split_within(folder, data):
        return _named_within(folder, split, data)
    classes = [e for e in folders.visible(folder) if e.is_dir() and folders.holds_images(e)]
    if len(classes) > 1:
        return folders.read(folder, data)
    files, has_images = data_files(folder), folders.holds_images(folder)
    if not files and (folder / "data").is_dir() and data_files(folder / "data"):
        return _named_within(folder, folder / "data", data)  # as a Hugging Face repository has it
    if has_images and files and all(file.suffix.lower() in _DELIMITED for file in files):
        raise BadInput(
            f"{folder} holds both images and {files[0].name}. Name that file, or sort the images "
            "into a folder for each class, or pair them with their labels in file.py:CALLABLE."
        )
    if files:
        return open_files(folder, files, data, _open_file)
    if has_images:
        return folders.read(folder, data)
    # Beside other data, these are its notes or metadata.
    if files := data_files(folder, (*_WORKBOOKS, *_JSON_LINES)):
        return open_files(folder, files, data, _open_file)
    if (folder / "data").is_dir():
        return _named_within(folder, folder / "data", data)
    raise BadInput(f"{folder} holds no images, and no {_FILES} file.")


def data_files(folder: Path, suffixes: tuple[str, ...] = _SUFFIXES) -> list[Path]:
    files = (e for e in folders.visible(folder) if e.suffix.lower() in suffixes and e.is_file())
    return [file for file in files if not file.name.startswith("~$")]  # Excel's lock files


def _named_within(parent: Path, folder: Path, data: Data) -> Dataset:
    inner = _open_folder(folder, data)
    return dataclasses.replace(inner, name=f"{parent.name}/{inner.name}")


def open_files(
    folder: Path, files: list[Path], data: Data, read: Callable[[Path, Data], Dataset]
) -> Dataset:
    """The one file, or all the shards of one split."""
    splits = [naming.split_of(file.stem) for file in files]
    if len(files) > 1 and any(splits):
        chosen = naming.choose_split(splits, data, folder.name)
        files = [file for file, split in zip(files, splits, strict=True) if split == chosen]
    if len({re.sub(r"[0-9]+-of-[0-9]+.*|[0-9]+", "", file.name) for file in files}) > 1:
        raise BadInput(
            f"{folder} holds several datasets, such as {files[0].name} and {files[-1].name}. "
            "Name one."
        )
    first = read(files[0], data)
    more = f" and {len(files) - 1} more" if files[1:] else ""

    def samples() -> Iterator[Sample]:
        for file in files:
            if (shard := read(file, data)).number_columns != first.number_columns:
                raise BadInput(f"{file.name} has other columns than {first.name}.")
            yield from shard.samples()
            first.notes.extend([note for note in shard.notes if note not in first.notes])

    return dataclasses.replace(first, name=f"{folder.name}/{first.name}{more}", samples=samples)
