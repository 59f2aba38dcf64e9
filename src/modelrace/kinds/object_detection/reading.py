"""Finding what a detector's outputs mean: which hold boxes and scores, and in what form."""

import re
import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np

from modelrace.errors import BadInput
from modelrace.kinds.object_detection.boxes import detections
from modelrace.kinds.object_detection.frames import resizes_itself
from modelrace.spec.arrays import Arrays
from modelrace.spec.cases import Case

# As YOLO models are usually validated.
_WITH_NMS = {"least_score": 0.001, "nms": 0.7, "most": 300}
_PLAIN = {
    "activation": None,
    "objectness": False,
    "least_score": 0.0,
    "nms": None,
    "normalised": False,
}
_DETR_BOXES = 100
# In shares of the image, no box reaches this far. In pixels, some box does.
_BEYOND_ANY_SHARE = 4
_FORMATS = "xyxy, xywh (a corner first) or cxcywh (the centre first)"


def find_reading(
    case: Case, model: Any, names: Sequence[str], answers: Sequence[Arrays], classes: int | None
) -> dict[str, Any]:
    """`answers` are eager's to a few images. `classes` is their number, where that is known."""
    keys = [re.findall(r"\w+", name)[-1].lower() for name in names]
    box_format, _, scoring = (case.box_format or "").partition("+")
    keys = ["logits" if key == "pred_logits" else key for key in keys]
    if {"logits", "pred_boxes"} <= set(keys):
        found = _queries(getattr(model, "config", None), keys, answers[0], classes)
        found["format"] = box_format or "cxcywh"
    elif {"boxes", "scores", "labels"} <= set(keys):
        places = {key: keys.index(key) for key in ("boxes", "scores", "labels")}
        found = {"layout": "list", "format": box_format or "xyxy", **places}
    elif box_format:
        found = {"format": box_format} | _own_head(case, keys, answers, classes, scoring)
    else:
        raise BadInput(
            f"{case.name} returns {_shapes(answers[0])}. If it is a detector, say how it gives its "
            f"boxes, with --box-format {_FORMATS}."
        )
    reading: dict[str, Any] = _PLAIN | found
    boxes = [detections(outputs, reading) for outputs in answers]
    extents = [abs(each.corners).max() for each in boxes if len(each.scores)]
    is_small = bool(extents and max(extents) < _BEYOND_ANY_SHARE)
    reading["normalised"] = is_small and not resizes_itself(model)
    scores = [each.scores for each in boxes if len(each.scores)] or [np.zeros(1)]
    stated = [
        p.score_thresh
        for p in model.modules()
        if isinstance(getattr(p, "score_thresh", None), float)
    ]
    is_two_stage = reading["layout"] == "queries" and reading["activation"] == "sigmoid"
    return reading | {
        # Whether the model itself keeps some boxes and drops others.
        "selects": is_two_stage or reading["layout"] in ("list", "rows"),
        "usual_score": float(statistics.median(each.max() for each in scores)),
        # Where the model applies a threshold that it doesn't state, that is no higher than this.
        "floor": stated[-1] if stated else float(min(each.min() for each in scores)),
    }


def describe_reading(reading: dict[str, Any]) -> str:
    if reading["layout"] in ("list", "rows"):
        return "every box that the model returns"
    if reading["layout"] == "queries":
        return f"all {reading['most']} boxes of each image"
    units = "shares of the input" if reading["normalised"] else "pixels"
    scores = "objectness times class scores" if reading["objectness"] else "class scores"
    return (
        f"its head is read as {reading['format']} in {units}, and {scores}"
        f"{' after a sigmoid' if reading['activation'] else ''}; boxes over "
        f"{reading['least_score']:g}, with NMS at an overlap of {reading['nms']:g}"
    )


def _queries(config: Any, keys: list[str], outputs: Arrays, classes: int | None) -> dict[str, Any]:
    """DETR and YOLOS have a class for no object. Their successors have a sigmoid for each class."""
    _, queries, width = outputs[keys.index("logits")].shape
    is_softmax = width != getattr(config, "num_labels", classes)
    keeps_all = is_softmax or hasattr(config, "use_focal_loss")
    return {
        "layout": "queries",
        "boxes": keys.index("pred_boxes"),
        "scores": keys.index("logits"),
        "activation": "softmax" if is_softmax else "sigmoid",
        "most": queries if keeps_all else _DETR_BOXES,
        "classes": width - is_softmax,
    }


def _own_head(
    case: Case, keys: list[str], answers: Sequence[Arrays], classes: int | None, scoring: str
) -> dict[str, Any]:
    shapes = [output.shape for output in answers[0]]
    fours = [index for index, shape in enumerate(shapes) if len(shape) in (2, 3) and shape[-1] == 4]
    fours = [index for index in fours if "box" in keys[index]] or fours
    if fours[1:]:
        raise BadInput(
            f"{case.name} returns {_shapes(answers[0])}. Call the one with boxes 'boxes'."
        )
    boxes = next(iter(fours), None)
    beside = [
        i
        for i, s in enumerate(shapes)
        if boxes is not None and i != boxes and s[: len(shapes[boxes]) - 1] == shapes[boxes][:-1]
    ]
    if boxes is not None and beside:
        flat = [index for index in beside if len(shapes[index]) < len(shapes[boxes])]
        if len(flat) == 2:
            labels = next(
                (i for i in flat[::-1] if all(not (a[i] % 1).any() for a in answers)), flat[1]
            )
            return {
                "layout": "list",
                "boxes": boxes,
                "labels": labels,
                "scores": sum(flat) - labels,
            }
        if len(shapes[beside[0]]) == 3:
            found = {"layout": "pair", "boxes": boxes, "scores": beside[0]}
            return found | _scoring(
                case, [each[beside[0]][0] for each in answers], classes, scoring or "classes"
            )
    head = next((i for i, s in enumerate(shapes) if len(s) in (2, 3) and min(s[-2:]) > 4), None)
    head = next((i for i, s in enumerate(shapes) if s[-1:] == (6,)), None) if head is None else head
    if head is not None and shapes[head][-1] == 6:
        last = np.concatenate([each[head][..., 5].ravel() for each in answers])
        if not (scoring or (last % 1).any()):
            return {"layout": "rows", "boxes": head}
    if head is None or len(shapes[head]) != 3:
        raise BadInput(
            f"{case.name} returns {_shapes(answers[0])}. A head gives [batch, boxes, "
            "4 + classes] or its transpose, with its boxes decoded and its scales joined."
        )
    _, rows, columns = shapes[head]
    fitting = [side for side in (rows, columns) if classes and side - classes in (4, 5)]
    channels_first = fitting == [rows] if len(fitting) == 1 else rows < columns
    scores = [(each[head][0].T if channels_first else each[head][0])[:, 4:] for each in answers]
    scoring = scoring or ("classes" if channels_first and not classes else "")
    found = {"layout": "head", "boxes": head, "channels_first": channels_first}
    return found | _scoring(case, scores, classes, scoring)


def _scoring(case: Case, scores: Arrays, classes: int | None, stated: str) -> dict[str, Any]:
    width = scores[0].shape[1]
    if not stated and width > 1 and (not classes or width - classes not in (0, 1)):
        box_format, known = case.box_format, f", for {classes} classes" if classes else ""
        raise BadInput(
            f"{case.name} gives {width} numbers after each box{known}. If the first is "
            f"objectness, give --box-format {box_format}+objectness, and else {box_format}+classes."
        )
    objectness = width > 1 and (stated == "objectness" or (not stated and width != classes))
    is_logit = any(each.min() < 0 or each.max() > 1 for each in scores)
    return _WITH_NMS | {
        "objectness": objectness,
        "activation": "sigmoid" if is_logit else None,
        "classes": width - objectness,
    }


def _shapes(outputs: Arrays) -> str:
    return " and ".join("x".join(map(str, each.shape)) or "a number" for each in outputs[:4])
