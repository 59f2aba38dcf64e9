"""Finding how a detector's images are resized and padded."""

from typing import Any

import numpy as np
from PIL import Image

from modelrace.datasets.survey import Survey
from modelrace.errors import BadInput
from modelrace.kinds.image_classification.preprocess import PIXEL_STEPS
from modelrace.kinds.object_detection.predict import framed
from modelrace.models.sources.built import Built
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import Axis

_OWN_SIDES = [32, 4096]
_SHORTEST_SIDE = 64
_STRIDE = 32
_PLAIN: dict[str, Any] = {
    "size": [0, 0],
    "multiple": 0,
    "channels": 3,
    "interpolation": "bilinear",
    "mean": [0.0],
    "std": [1.0],
}


def plan_frame(case: Case, built: Built, survey: Survey | None) -> dict[str, Any]:
    shape = case.input_shapes[0].sizes if case.input_shapes else None
    if shape and (case.input_shapes[1:] or len(shape) != 4 or shape[1] not in (1, 3)):
        raise BadInput("A detector takes one input of images, as in --input-shape 1,3,640,640.")
    is_open = any(each.name in ("height", "width") for each in case.dynamic)
    if built.main_input == "pixel_values" and built.processor:
        frame = _of_processor(case, built.processor())
    elif resizes_itself(built.model):
        frame = _PLAIN | {"fit": "own", "sides": _OWN_SIDES}
    else:
        frame = _PLAIN | {"fit": "letterbox", "multiple": _STRIDE if is_open else 0}
        if not (shape or "resize" in case.preprocess):
            if not survey or len(survey.image_sizes) > 1:
                raise BadInput(f"Say what size {case.name} takes, as in --input-shape 1,3,640,640.")
            (frame["size"],) = survey.image_sizes
    if shape:
        fit = "letterbox" if frame["fit"] == "letterbox" else "stretch"
        frame |= {"fit": fit, "size": shape[2:], "channels": shape[1]}
    if sides := case.preprocess.get("resize"):
        if shape and sides != list(shape[2:]):
            raise BadInput("preprocess.resize and --input-shape give two sizes. Keep one of them.")
        frame |= {"fit": "stretch", "size": [sides[0], sides[-1]]}
    if is_open and frame["fit"] == "stretch":
        raise BadInput(f"Images are stretched to one size for {case.name}, so none is dynamic.")
    frame |= {
        key: case.preprocess[key]
        for key in ("mean", "std", "interpolation")
        if key in case.preprocess
    }
    if {len(frame["mean"]), len(frame["std"])} - {1, frame["channels"]}:
        raise BadInput(
            f"preprocess.mean and preprocess.std need {frame['channels']} values, or one."
        )
    return frame


def resizes_itself(model: Any) -> bool:
    """As torchvision's detectors do."""
    return any(type(part).__name__ == "GeneralizedRCNNTransform" for part in model.modules())


def axes_of(frame: dict[str, Any]) -> tuple[Axis, ...]:
    step = frame["multiple"] or 1
    if frame["fit"] == "stretch" or (frame["fit"] == "letterbox" and step == 1):
        return ()
    bounds = [frame.get("sides") or (side % step or step, side) for side in frame["size"]]
    return tuple(
        Axis(name, low, high - (high - low) % step, ((0, dimension),), step)
        for name, dimension, (low, high) in zip(("height", "width"), (2, 3), bounds, strict=True)
    )


def describe_frame(frame: dict[str, Any]) -> str:
    size = "x".join(map(str, frame["size"]))
    if frame["fit"] == "short side":
        short, long = frame["short_side"], frame["sides"][1]
        said = f"resized to a short side of {short}, and a long one of at most {long}"
    else:
        padded = f", as far as a multiple of {frame['multiple']}" if frame["multiple"] else ""
        said = {
            "stretch": f"resized to {size}",
            "letterbox": f"fitted inside {size} and padded with grey{padded}",
            "own": "given at their own sizes, for the model to resize",
        }[frame["fit"]]
    is_plain = not any(frame["mean"]) and set(frame["std"]) == {1}
    return f"{said}, scaled to 0..1{'' if is_plain else ' and normalised'}"


def _of_processor(case: Case, processor: Any) -> dict[str, Any]:
    """Our own steps, which need only Pillow, if they give the processor's pixels."""
    sizes = {key: value for key, value in dict(processor.size).items() if value}
    frame: dict[str, Any] = _PLAIN | {
        "interpolation": Image.Resampling(int(processor.resample)).name.lower()
    }
    if processor.do_normalize:
        frame |= {"mean": list(processor.image_mean), "std": list(processor.image_std)}
    ways: list[dict[str, Any]] = []
    if not processor.do_resize:
        ways.append({"fit": "own", "sides": _OWN_SIDES})
    elif "height" in sizes:
        ways.append({"fit": "stretch", "size": [sizes["height"], sizes["width"]]})
    elif (short := sizes.get("shortest_edge")) and (long := sizes.get("longest_edge")):
        for multiple in (1, 16):  # YOLOS takes whole patches
            least = min(_SHORTEST_SIDE, max(1, short // 2 // multiple) * multiple)
            ways.append(
                {
                    "fit": "short side",
                    "short_side": short,
                    "sides": [least, long],
                    "multiple": multiple,
                }
            )
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (9, 11, 3), np.uint8))
    images = [noise.resize(size) for size in ((301, 223), (210, 409), (200, 200))]
    theirs = [np.asarray(processor(image)["pixel_values"][0]) for image in images]
    for way in ways:
        ours = (framed(image, frame | way)[0] for image in images)
        allowed = PIXEL_STEPS / min(frame["std"])
        if all(
            a.shape == b.shape and abs(a - b).max() <= allowed
            for a, b in zip(ours, theirs, strict=True)
        ):
            return frame | way
    raise BadInput(
        f"The image processor of {case.name} resizes to {sizes}, or pads, in a way that modelrace "
        "can't repeat."
    )
