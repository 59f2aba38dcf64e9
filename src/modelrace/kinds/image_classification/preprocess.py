"""Choosing how images are preprocessed, and doing it for scoring and for shipping."""

import dataclasses
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from modelrace.datasets.samples import Picture, Sample
from modelrace.datasets.survey import Survey
from modelrace.errors import BadInput
from modelrace.kinds.image_classification.predict import (
    convert_mode,
    from_images,
    open_image,
    preprocess_image,
    resized_and_cropped,
    steps_for,
)
from modelrace.kinds.predict import all_close
from modelrace.kinds.preprocessor import Preprocessor, RawItems
from modelrace.kinds.user_function import ship_function
from modelrace.models.sources.built import Built
from modelrace.spec.arrays import Array
from modelrace.spec.calls import Arguments
from modelrace.spec.cases import Case
from modelrace.spec.images import IGNORED, ImageSteps
from modelrace.spec.shipping import Definition, ShippedPreprocessing
from modelrace.spec.snapshot import PROCESSOR_FOLDER, Snapshot

_SAMPLE_FILE = "sample.png"
# Another release of Pillow may round a resized pixel the other way.
PIXEL_STEPS = 2.5 / 255


def _open_rgb(item: Any) -> Image.Image:
    return convert_mode(open_image(item), "RGB")


def _write_sample(folder: Path) -> tuple[str, Picture]:
    noise = np.random.default_rng(0).integers(0, 256, (26, 32, 3), np.uint8)
    Image.fromarray(noise).resize((320, 260)).save(folder / _SAMPLE_FILE)
    return _SAMPLE_FILE, Picture(folder / _SAMPLE_FILE)


IMAGES = RawItems("image", _open_rgb, _write_sample)


class _Images(Preprocessor):
    items = IMAGES

    def made_up_batch(self, size: int) -> Arguments:
        blank = Sample("a blank image", Picture(Image.new("RGB", (256, 256))))
        ((_, pixels),) = self.batches([blank], size)
        return pixels

    def _ship_steps(
        self, steps: ImageSteps, snapshot: Snapshot, folder: Path
    ) -> ShippedPreprocessing:
        return ShippedPreprocessing(
            Definition.of(from_images),
            {key: value for key, value in dataclasses.asdict(steps).items() if value != ()},
            ("pillow",),
            *self.shipped_sample(snapshot, folder),
            allowed_difference=PIXEL_STEPS / min(steps.std),
        )


class ImagePreprocessor(_Images):
    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__(settings)
        self._steps = ImageSteps.from_json(settings["image"])
        self.sizes_vary = bool(self._steps.sides)

    def __str__(self) -> str:
        return str(self._steps)

    def apply(self, sample: Sample) -> Array:
        return preprocess_image(sample.value.open(sample.where), self._steps)

    def fit_mask(self, mask: Array) -> Array:
        """Resized and cropped as its image is."""
        flat = mask.reshape([size for size in mask.shape if size > 1]) if mask.ndim > 2 else mask
        if flat.ndim != 2:
            return mask
        numbers = Image.fromarray(flat.astype(np.int32))
        steps = steps_for(numbers.size, self._steps)
        fitted = resized_and_cropped(numbers, steps, Image.Resampling.NEAREST, IGNORED)
        return np.asarray(fitted, np.int64)

    def ship(self, snapshot: Snapshot, folder: Path) -> ShippedPreprocessing:
        return self._ship_steps(self._steps, snapshot, folder)


class HubProcessor(_Images):
    """The model's own Hugging Face image processor."""

    def __init__(self, settings: Mapping[str, Any], folder: Path, case: Case) -> None:
        import transformers

        super().__init__(settings)
        self._processor = processor = transformers.AutoImageProcessor.from_pretrained(
            folder / PROCESSOR_FOLDER, trust_remote_code=case.trust.trust_remote_code
        )
        self._function: Callable[[Any], Any] = lambda image: {
            name: rows[0] for name, rows in processor(image).items()
        }

    def __str__(self) -> str:
        return "preprocessed by the model's image processor"

    def apply(self, sample: Sample) -> Any:
        return self._function(_open_rgb(sample.value.open(sample.where)))

    def ship(self, snapshot: Snapshot, folder: Path) -> ShippedPreprocessing:
        """As our steps where they give the same pixels, since those need only Pillow."""
        steps = steps_of_processor(self._processor)
        shipped = self._ship_steps(steps, snapshot, folder)
        ours, theirs = (
            preprocess_image(open_image(folder / _SAMPLE_FILE), steps)[None],
            shipped.expected,
        )
        if all_close([ours], theirs, [shipped.allowed_difference]):
            return shipped
        return ship_function(self, self._function, "the model's image processor", snapshot, folder)


def plan_images(case: Case, built: Built, survey: Survey | None, folder: Path) -> dict[str, Any]:
    shape = case.input_shapes[0].sizes if case.input_shapes else built.input_shape
    if case.input_shapes and case.input_shapes[0].dtype != "float32":
        raise BadInput(
            f"Images become float32. For {case.input_shapes[0].dtype}, give "
            "--set preprocess=file.py:CALLABLE."
        )
    steps, changes = built.image_steps, case.preprocess
    if steps is None and built.main_input == "pixel_values" and built.processor:
        processor = built.processor()
        steps = steps_of_processor(processor)
        if not changes and (shape is None or shape[1:] == (steps.channels, *steps.size)):
            processor.save_pretrained(folder / PROCESSOR_FOLDER)
            return {"image_processor": True}
    steps = steps or _plain_steps(case, shape, survey)
    return {"image": dataclasses.asdict(steps.adapted(shape, changes))}


def steps_of_processor(processor: Any) -> ImageSteps:
    """What an image processor does, in a form that a suite can change."""

    channels, height, width = processor(Image.new("RGB", (256, 256)))["pixel_values"][0].shape
    sides = dict(processor.size)
    resize, fit = (sides.get("height") or height, sides.get("width") or width), "stretch"
    if short := sides.get("shortest_edge"):
        share = getattr(processor, "crop_pct", None)
        # ConvNeXt's processor stops cropping at 384 pixels.
        fit = "stretch" if share and short >= 384 else "cover"
        short = int(short / share) if share and fit == "cover" else short
        resize = (short, short)
    normalises = getattr(processor, "do_normalize", False)
    return ImageSteps(
        size=(height, width),
        resize=resize,
        fit=fit,
        interpolation=Image.Resampling(int(processor.resample)).name.lower(),
        channels=channels,
        mean=tuple(processor.image_mean) if normalises else (0.0,),
        std=tuple(processor.image_std) if normalises else (1.0,),
    )


def _plain_steps(case: Case, shape: tuple[int, ...] | None, survey: Survey | None) -> ImageSteps:
    if shape:
        return ImageSteps((1, 1), (1, 1))  # to be adapted to the shape
    is_open = {"height", "width"} <= {each.name for each in case.dynamic}
    if survey is None or (len(survey.image_sizes) > 1 and not (is_open and survey.has_masks)):
        raise BadInput(
            f"The images differ in size. Say what {case.name} takes: --input-shape 1,3,224,224."
        )
    size = max(survey.image_sizes)
    return ImageSteps(size, size, channels=3 if survey.has_colour else 1)
