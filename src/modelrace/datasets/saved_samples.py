"""A few whole samples in a folder of the store: JSON, with each image or recording beside it."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from modelrace.datasets.samples import Picture, Recording, Sample

_FILE = "samples.json"
_MEDIA: dict[str, Any] = {"picture": Picture, "recording": Recording}


def save_samples(folder: Path, samples: Sequence[Sample]) -> None:
    saved = []
    for index, sample in enumerate(samples):
        value = sample.value
        if isinstance(value, Picture | Recording):
            (folder / f"sample-{index}").write_bytes(value.encoded())
            value = {"file": f"sample-{index}", "holds": type(value).__name__.lower()}
        saved.append(dataclasses.astuple(dataclasses.replace(sample, value=value)))
    (folder / _FILE).write_text(json.dumps(saved))


def read_samples(folder: Path) -> list[Sample]:
    samples = [Sample(*fields) for fields in json.loads((folder / _FILE).read_text())]
    return [
        dataclasses.replace(each, value=_MEDIA[each.value["holds"]](folder / each.value["file"]))
        if isinstance(each.value, dict) and "holds" in each.value
        else each
        for each in samples
    ]
