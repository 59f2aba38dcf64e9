"""What every reader gives."""

import io
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, UnidentifiedImageError

from modelrace.datasets.pixels import decode_image
from modelrace.datasets.sound import decode_audio
from modelrace.errors import BadInput, one_line
from modelrace.runner.protocol import report


@dataclass(frozen=True)
class Picture:
    """An image that has yet to be decoded: a file, its bytes, or pixels as (height, width, ...)."""

    source: Path | bytes | np.ndarray | Image.Image

    def require_small_enough(self, where: str) -> None:
        """From its header alone. Any other fault is left to `open`."""
        if not isinstance(self.source, Path | bytes):
            return
        try:
            Image.open(_as_file(self.source)).close()
        except Image.DecompressionBombError as error:
            raise BadInput(f"{where} is too large: {error}") from error
        except (OSError, ValueError):
            return

    def open(self, where: str) -> Image.Image:
        if isinstance(self.source, Image.Image):
            return self.source
        try:
            if isinstance(self.source, np.ndarray):
                return Image.fromarray(self.source)
            return decode_image(_as_file(self.source))
        except UnidentifiedImageError as error:
            raise BadInput(f"{where} is not an image that Pillow can read") from error
        except Exception as error:  # decoders raise all kinds
            raise BadInput(f"{where} is a broken image ({one_line(error)})") from error

    def encoded(self) -> bytes:
        if isinstance(self.source, Path | bytes):
            return _content(self.source)
        self.open("an image").save(content := io.BytesIO(), "PNG")
        return content.getvalue()


@dataclass(frozen=True)
class Recording:
    """Audio that has yet to be decoded: a file or its bytes."""

    source: Path | bytes

    def open(self, where: str, rate: int | None = None) -> np.ndarray:
        """In mono, at `rate` or else its own."""
        try:
            return decode_audio(_as_file(self.source), rate, where)
        except ModuleNotFoundError as error:
            raise BadInput(f"Audio needs {error.name}. Install modelrace[speech].") from error
        except ValueError as error:
            raise BadInput(str(error)) from error

    def encoded(self) -> bytes:
        return _content(self.source)


def _content(source: Path | bytes) -> bytes:
    return source if isinstance(source, bytes) else source.read_bytes()


def _as_file(source: Path | bytes) -> Path | io.BytesIO:
    return io.BytesIO(source) if isinstance(source, bytes) else source


@dataclass(frozen=True)
class Sample:
    where: str
    """How to find it, as in "dev.tsv, line 7"."""
    value: Any
    """A Picture; a Recording; a text, or a pair of them; or arrays, alone or in a tuple or dict."""
    label: Any = None
    """A number, a class name, an array, a Picture of a mask, a kind's own JSON value, or None."""
    counts: bool = True
    """False for what is only needed to score the others, such as the passages of a corpus."""
    continues: bool = False
    """For one of a sample's rows in a batch: whether more of them follow."""


@dataclass(frozen=True)
class Dataset:
    name: str
    samples: Callable[[], Iterator[Sample]]
    """Each call starts again, and gives the same samples in the same order."""
    class_names: Sequence[str] = ()
    """What the data itself says that its numbered labels stand for."""
    notes: list[str] = field(default_factory=list)
    """What was passed over. Complete once the samples have been read."""
    label_column: str | None = None
    number_columns: Sequence[str] = ()
    """The inputs of a table of numbers."""
    categories: Mapping[int, str | None] = field(default_factory=dict)
    """Of boxes: each id, with its name if it has one."""
    beside: Sequence[Path] = ()
    """Other files and folders that its labels come from."""


def first_samples(dataset: Dataset, count: int | None) -> Dataset:
    def samples() -> Iterator[Sample]:
        taken = 0
        for sample in dataset.samples():
            yield sample
            if (taken := taken + sample.counts) == count:
                return

    return replace(dataset, samples=samples) if count else dataset


def draw(
    samples: Iterable[Sample], count: int, generator: random.Random, doing: str
) -> list[Sample]:
    """From all of them, since data is often sorted by class. `doing` is shown as progress."""
    kept: list[Sample] = []
    for index, sample in enumerate(samples):
        report(doing, index, None)
        if index < count:
            kept.append(sample)
        elif (place := generator.randrange(index + 1)) < count:
            kept[place] = sample
    return kept


def modality_of(value: object) -> str:
    """image, audio, text or arrays."""
    if isinstance(value, Recording):
        return "audio"
    if isinstance(value, Picture):
        return "image"
    parts = value if isinstance(value, tuple) else (value,)
    return "text" if all(isinstance(part, str) for part in parts) else "arrays"
