"""From a detector's outputs to boxes, and matching two sets of them. Copied into predict.py.

A `reading` says what the outputs mean. Boxes are corners (x0, y0, x1, y1), in the model's units.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from modelrace.spec.arrays import Array, Arrays

Reading = Mapping[str, Any]
_MOST_CANDIDATES = 3000
_SAME_OBJECT = 0.5


class Boxes(NamedTuple):
    corners: Array
    scores: Array
    labels: Array

    def those(self, chosen: Any) -> "Boxes":
        return Boxes(self.corners[chosen], self.scores[chosen], self.labels[chosen])


def as_corners(boxes: Array, box_format: str) -> Array:
    first, second = boxes[:, :2], boxes[:, 2:4]
    if box_format == "cxcywh":
        return np.concatenate([first - second / 2, first + second / 2], 1)
    return np.concatenate([first, first + second if box_format == "xywh" else second], 1)


def overlaps(some: Array, others: Array) -> Array:
    """The intersection over the union, of each with each."""
    a, b = some[:, None].astype(np.float64), others[None].astype(np.float64)
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    both = sides.clip(0).prod(-1)
    either = sum((each[..., 2:] - each[..., :2]).clip(0).prod(-1) for each in (a, b)) - both
    return np.asarray(both / np.maximum(either, 1e-30))


def candidates(outputs: Arrays, reading: Reading) -> tuple[Array, Array]:
    """Of one image, before any threshold: every box, and its score for every class."""
    boxes = outputs[reading["boxes"]][0]
    if reading["layout"] == "head":
        boxes = boxes.T if reading["channels_first"] else boxes
        scores = boxes[:, 4:]
    else:
        scores = outputs[reading["scores"]][0]
    if reading["activation"] == "softmax":  # whose last class is no object
        scores = np.exp(scores - scores.max(1, keepdims=True))
        scores = (scores / scores.sum(1, keepdims=True))[:, :-1]
    elif reading["activation"] == "sigmoid":
        scores = np.exp(-np.logaddexp(0, -scores))
    if reading["objectness"]:
        scores = scores[:, :1] * scores[:, 1:]
    return as_corners(boxes, reading["format"]), scores


def detections(outputs: Arrays, reading: Reading) -> Boxes:
    """Of one image, best first."""
    if reading["layout"] == "rows":
        rows = outputs[reading["boxes"]].reshape(-1, 6)
        found = Boxes(as_corners(rows, reading["format"]), rows[:, 4], rows[:, 5].astype(np.int64))
    elif reading["layout"] == "list":
        boxes, scores, labels = (outputs[reading[name]] for name in ("boxes", "scores", "labels"))
        corners = as_corners(boxes.reshape(-1, 4), reading["format"])
        found = Boxes(corners, scores.ravel(), labels.ravel().astype(np.int64))
    else:
        corners, scores = candidates(outputs, reading)
        if reading["layout"] == "queries" and reading["activation"] == "sigmoid":
            best = np.argsort(-scores.ravel(), kind="stable")[: reading["most"]]
            places, labels = np.divmod(best, scores.shape[1])
            return Boxes(corners[places], scores[places, labels], labels)
        found = Boxes(corners, scores.max(1), scores.argmax(1))
    found = found.those(found.scores > reading["least_score"])
    found = found.those(np.argsort(-found.scores, kind="stable"))
    return suppressed(found, reading["nms"], reading["most"]) if reading["nms"] else found


def suppressed(boxes: Boxes, most_overlap: float, most: int) -> Boxes:
    """Non-maximum suppression within each class, of boxes that are in order."""
    left, kept = np.arange(min(len(boxes.scores), _MOST_CANDIDATES)), list[int]()
    while left.size and len(kept) < most:
        best, left = left[0], left[1:]
        kept.append(best)
        rivals = np.flatnonzero(boxes.labels[left] == boxes.labels[best])
        overlap = overlaps(boxes.corners[[best]], boxes.corners[left[rivals]])[0]
        left = np.delete(left, rivals[overlap > most_overlap])
    return boxes.those(np.array(kept, np.int64))


def likeness(own: Boxes, eager: Boxes, reading: Reading) -> tuple[float, float]:
    """Of the confident boxes of both: the share that the other finds too, and how far off it is."""
    confident = max(eager.scores.max(initial=0), reading["usual_score"]) / 2
    found, errors = [], []
    for some, others in ((own, eager), (eager, own)):
        sure = some.those(some.scores >= confident)
        alike = (sure.labels[:, None] == others.labels) & (
            others.scores >= sure.scores[:, None] / 2
        )
        overlap = overlaps(sure.corners, others.corners) * alike
        overlap[alike & (sure.corners[:, None] == others.corners).all(-1)] = 1  # even with no area
        gaps = 1 - overlap + abs(sure.scores[:, None] - others.scores)
        found += (overlap.max(1, initial=0) >= _SAME_OBJECT).tolist()
        errors += gaps.min(1, initial=1).tolist()
    return (float(np.mean(found)), float(np.sum(errors))) if found else (1.0, 0.0)
