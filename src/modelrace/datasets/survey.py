"""One pass over a dataset, so that any fault in it is found before the slow work."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from modelrace.datasets.labels import key_of_label, number_in
from modelrace.datasets.pixels import in_8_bits
from modelrace.datasets.samples import Dataset, Picture, Recording, Sample, modality_of
from modelrace.errors import BadInput
from modelrace.runner.protocol import report

MAX_CLASSES = 100_000
_BROKEN_NAMED = 3


@dataclass
class Survey:
    dataset: Dataset
    count: int = 0
    digest: str = ""
    """Of every sample's content and label, in order."""
    modality: str = ""
    """image, audio, text or arrays."""
    image_sizes: set[tuple[int, int]] = field(default_factory=set)
    """Height and width. It stops at two, which is enough to show that they differ."""
    has_colour: bool = False
    labelled: bool = True
    labels: dict[str, str] = field(default_factory=dict)
    """Each label that could be a class, and where it first occurs. The commonest are first."""
    not_a_class: str | None = None
    """The first sample whose label can't be a class."""
    not_a_number: str | None = None
    label_counts: Counter[str] = field(default_factory=Counter)
    has_masks: bool = False
    mask_values: set[int] = field(default_factory=set)
    """It stops at three, which is enough to show that masks aren't black and white."""


def take_survey(dataset: Dataset) -> Survey:
    survey, digest = Survey(dataset), hashlib.sha256()
    broken: list[str] = []
    broken_count, unlabelled, first_unlabelled = 0, 0, ""
    for sample in dataset.samples():
        survey.count += sample.counts
        report(f"reading {dataset.name}", survey.count, None)
        survey.modality = survey.modality or modality_of(sample.value)
        if modality_of(sample.value) != survey.modality:
            raise BadInput(f"{sample.where} is not of the same kind as the samples before it.")
        try:
            _note_media(survey, sample)
        except BadInput as error:
            broken, broken_count = [*broken, str(error)][:_BROKEN_NAMED], broken_count + 1
            continue
        if sample.label is None:
            unlabelled, first_unlabelled = unlabelled + 1, first_unlabelled or sample.where
        else:
            _note_label(survey, sample)
        update_digest(digest, (sample.value, sample.label))
    if broken:
        more = f"; and {broken_count - len(broken):,} more" if broken_count > len(broken) else ""
        raise BadInput(f"{'; '.join(broken)}{more}. Mend or remove it: no sample is dropped.")
    if not survey.count:
        raise BadInput(f"{dataset.name} holds no samples.")
    if 0 < unlabelled < survey.count:
        raise without_label(first_unlabelled, dataset)
    survey.labels = {key: survey.labels[key] for key, _ in survey.label_counts.most_common()}
    # Benchmarks that withhold their test labels write -1 throughout.
    withheld = list(survey.labels) == ["-1"] and not survey.not_a_class
    survey.labelled = not unlabelled and not withheld
    survey.digest = digest.hexdigest()
    return survey


def no_labels(dataset: Dataset, use: str = "for --metric to score against") -> BadInput:
    return BadInput(
        f"{dataset.name} has no labels {use}. If a column holds them, name it with "
        "--set label_column=NAME."
    )


def without_label(where: str, dataset: Dataset) -> BadInput:
    column = f" in column {dataset.label_column}" if dataset.label_column else ""
    return BadInput(f"{where} has no label{column}, though other samples have.")


def _note_media(survey: Survey, sample: Sample) -> None:
    if isinstance(sample.value, Recording):
        sample.value.open(sample.where)
    if isinstance(sample.value, Picture):
        image = sample.value.open(sample.where)
        try:
            in_8_bits(image)
        except ValueError as error:
            raise BadInput(f"{sample.where}: {error}") from None
        survey.has_colour |= Image.getmodebase(image.mode) != "L"
        if len(survey.image_sizes) < 2:
            survey.image_sizes.add((image.height, image.width))
    if isinstance(sample.label, Picture):
        mask = sample.label.open(f"The mask of {sample.where}")
        if len(mask.getbands()) > 1:
            raise BadInput(f"The mask of {sample.where} is in colour, not in class numbers")
        _note_mask(survey, np.asarray(mask))


def _note_mask(survey: Survey, mask: np.ndarray) -> None:
    survey.has_masks = True
    if len(survey.mask_values) < 3:
        survey.mask_values.update(np.unique(mask.astype(np.int64))[:3].tolist())


def _note_label(survey: Survey, sample: Sample) -> None:
    label, key = sample.label, key_of_label(sample.label)
    column = survey.dataset.label_column
    where = f"{sample.where}, column {column}" if column else sample.where
    # A table's quantities would all be kept otherwise.
    quantity = survey.dataset.number_columns and (number_in(key or "") or 0) % 1
    if key is None or quantity or len(survey.labels) >= MAX_CLASSES:
        survey.not_a_class = survey.not_a_class or where
    else:
        survey.labels.setdefault(key, where)
        survey.label_counts[key] += 1
    array = isinstance(label, np.ndarray) and label.dtype.kind in "biuf"
    if array or isinstance(label, int | float | np.number):
        is_number = bool(np.isfinite(label).all())
    else:
        is_number = isinstance(label, Picture) or number_in(str(label)) is not None
    if not is_number:
        survey.not_a_number = survey.not_a_number or where
    if array and label.ndim > 1 and label.size > 1 and label.dtype.kind != "f":
        _note_mask(survey, label)


def update_digest(digest: Any, value: object) -> None:
    if isinstance(value, Picture | Recording):
        value = value.source.read_bytes() if isinstance(value.source, Path) else value.source
    if isinstance(value, Image.Image):
        value = np.asarray(value)
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, list | tuple):
        digest.update(f"[{len(value)}".encode())
        for item in value:
            update_digest(digest, item)
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        digest.update(f"{value.dtype}{value.shape}".encode() + value.tobytes())
    elif isinstance(value, bytes):
        digest.update(f"b{len(value)}:".encode() + value)
    else:
        digest.update(ascii(value).encode() + b";")
