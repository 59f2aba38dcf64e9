"""From images to a detector's inputs, and from its outputs to boxes in those images."""

import base64
import io
import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw

from modelrace.datasets.samples import Picture, Sample
from modelrace.datasets.survey import Survey
from modelrace.errors import BadInput
from modelrace.kinds.image_classification.predict import convert_mode
from modelrace.kinds.image_classification.preprocess import IMAGES, PIXEL_STEPS
from modelrace.kinds.object_detection.classes import match_categories, own_names
from modelrace.kinds.object_detection.frames import (
    axes_of,
    describe_frame,
    plan_frame,
    resizes_itself,
)
from modelrace.kinds.object_detection.predict import boxes_in_image, framed, from_framed_images
from modelrace.kinds.object_detection.reading import describe_reading, find_reading
from modelrace.kinds.own_sizes.preprocess import Part, PartPreprocessor, batch_of
from modelrace.models.adapter import as_tensors, named_outputs, output_arrays
from modelrace.models.sources.built import Built
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.cases import Case
from modelrace.spec.settings import CONTROL
from modelrace.spec.shipping import Definition, ShippedPreprocessing
from modelrace.spec.snapshot import Snapshot
from modelrace.usercode.importing import blame

_MADE_UP_SIZES = ((640, 480), (480, 640), (500, 375), (640, 427), (612, 612))
_SHOWING_THE_OUTPUTS = 3
_THUMBNAIL, _MOST_DRAWN = (560, 560), 30


def plan_detection(case: Case, built: Built, survey: Survey | None) -> dict[str, Any]:
    frame, names = plan_frame(case, built, survey), own_names(case, built, survey)
    samples = survey.dataset.samples() if survey else iter(_drawn_shapes())
    answers, batch = [], built.batch_size(case)
    for sample in itertools.islice(samples, _SHOWING_THE_OUTPUTS):
        pixels = batch_of([framed(sample.value.open(sample.where), frame)[0]], batch)
        try:
            with torch.no_grad():
                result = built.model(*as_tensors([pixels]))
        except Exception as error:
            size, cause = "x".join(map(str, pixels.shape)), blame(error, case.target.file)
            raise BadInput(f"{case.name} fails on images of {size}: {cause}.") from error
        answers.append(output_arrays(result))
    outputs = [name for name, _ in named_outputs(result)]
    count = len(names or (survey.dataset.categories if survey else ())) or None
    reading = find_reading(case, built.model, outputs, answers, count)
    named, categories, how = dict(enumerate(names)), dict[int, int](), None
    if survey and survey.labelled:
        matched = (survey, names, reading.get("classes"), resizes_itself(built.model))
        categories, how = match_categories(*matched)
        listed = survey.dataset.categories
        named = named or {
            number: listed.get(each) or str(each) for each, number in categories.items()
        }
    used = {reading.get(key) for key in ("boxes", "scores", "labels")}
    return {
        "frame": frame,
        "reading": reading,
        "names": {str(number): name for number, name in named.items()},
        "categories": {str(each): number for each, number in categories.items()},
        "matched": how,
        "unread": [name for index, name in enumerate(outputs) if index not in used],
        "takes_batches": not axes_of(frame) and answers[0][reading["boxes"]].ndim == 3,
    }


class DetectorPreprocessor(PartPreprocessor):
    items = IMAGES
    differences_shown = 4

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self._frame, self._reading = settings["frame"], settings["reading"]
        self.axes = axes_of(self._frame)
        self.lengths_vary = bool(self.axes)

    def __str__(self) -> str:
        matched = [f"categories matched {how}"] if (how := self.settings["matched"]) else []
        return "; ".join([describe_frame(self._frame), describe_reading(self._reading), *matched])

    def parts_of(self, value: Any, where: str) -> list[Part]:
        pixels, placement = framed(value.open(where), self._frame)
        return [Part(pixels, pixels[0].size, value, placement)]

    def made_up(self) -> list[Sample]:
        return _drawn_shapes()

    def edge_cases(self) -> dict[str, Array]:
        """A covered lens, and a white wall."""
        blanks = {
            f"all {colour}": Image.new("RGB", (320, 320), colour) for colour in ("black", "white")
        }
        return {name: framed(image, self._frame)[0] for name, image in blanks.items()}

    def other_sizes(self, usual: Sample) -> dict[str, Array]:
        """The shapes of a panorama and of a strip, and a thumbnail."""
        if not self.axes:
            return {}
        image, (height, width) = usual.value.open(usual.where), self.axes
        sizes = ((width.high, height.high // 5), (width.low, height.high), (width.low, height.low))
        made = (framed(image.resize(size), self._frame)[0] for size in sizes)
        return {"height {}, width {}".format(*pixels.shape[1:]): pixels for pixels in made}

    def joined(self, rows: Sequence[Sample], outputs: Sequence[Arrays]) -> Arrays:
        return [*boxes_in_image(outputs[0], self._reading, rows[0].value.placement)]

    def describe(self, rows: Sequence[Sample], own: Arrays, eager: Arrays) -> dict[str, Any]:
        image = convert_mode(rows[0].value.whole.open(rows[0].where), "RGB")
        size, content = image.size, io.BytesIO()
        image.thumbnail(_THUMBNAIL)
        image.save(content, "JPEG", quality=80)
        confident = max(eager[1].max(initial=0), self._reading["usual_score"]) / 2

        def listed(corners: Array, scores: Array, labels: Array) -> list[dict[str, Any]]:
            names, count = (
                self.settings["names"],
                min(_MOST_DRAWN, int((scores >= confident).sum())),
            )
            return [
                {
                    "label": names.get(str(label), str(label)),
                    "score": float(score),
                    "box": box.tolist(),
                }
                for box, score, label in zip(corners[:count], scores, labels, strict=False)
            ]

        return {
            "image": base64.b64encode(content.getvalue()).decode(),
            "size": size,
            "boxes": {CONTROL: listed(*eager), "own": listed(*own)},
        }

    def ship(self, snapshot: Snapshot, folder: Path) -> ShippedPreprocessing:
        assert IMAGES.write_sample
        name, picture = IMAGES.write_sample(folder)
        return ShippedPreprocessing(
            Definition.of(from_framed_images),
            {key: self.settings[key] for key in ("frame", "reading", "names")},
            ("pillow",),
            name,
            [self.parts_of(picture, name)[0].array[None]],
            PIXEL_STEPS / min(self._frame["std"]),
        )


def _drawn_shapes() -> list[Sample]:
    samples, generator = [], np.random.default_rng(0)
    for size in _MADE_UP_SIZES:
        image = Image.fromarray(generator.integers(0, 128, (12, 16, 3), np.uint8)).resize(size)
        pen = ImageDraw.Draw(image)
        for shape in (pen.rectangle, pen.ellipse) * 2:
            corner, sides = generator.random(2) * 0.6 * size, generator.uniform(0.15, 0.4, 2) * size
            shape([*corner, *(corner + sides)], tuple(generator.integers(100, 224, 3).tolist()))
        grain = generator.integers(0, 24, (size[1], size[0], 3), np.uint8)
        samples.append(Sample("a made-up image", Picture(np.asarray(image) + grain)))
    return samples
