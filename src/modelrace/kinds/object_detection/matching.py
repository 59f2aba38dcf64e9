"""Whether an export finds eager's boxes, in any order. This source is copied into predict.py."""

import math
from typing import NamedTuple

import numpy as np

from modelrace.kinds.object_detection.boxes import (
    Boxes,
    Reading,
    candidates,
    detections,
    likeness,
    overlaps,
)
from modelrace.spec.arrays import Arrays

_RIVAL_OVERLAP = 0.3


class Match(NamedTuple):
    problem: str | None
    largest_gap: float = 0.0
    """Between the scores of two boxes that match."""
    total_gap: float = 0.0
    boxes: int = 0
    scale: float = 1.0


def match_boxes(expected: Arrays, outputs: Arrays, reading: Reading, tolerance: float) -> Match:
    """Of one image. Each side's boxes are looked for among the other's.

    Where the outputs come before any threshold or NMS, they are looked for among all candidates.
    """
    eager, own = detections(expected, reading), detections(outputs, reading)
    scale = max(float(eager.scores.max(initial=0)), reading["usual_score"])
    margin = scale * min(10 * tolerance, math.sqrt(tolerance))
    is_final = reading["layout"] in ("list", "rows")
    problem, gaps = None, list[float]()
    for some, others, other_outputs, fault in (
        (eager, own, outputs, "lacks eager's box"),
        (own, eager, expected, "has a box that eager lacks,"),
    ):
        corners, scores = (others.corners, None) if is_final else candidates(other_outputs, reading)
        used, missing = np.zeros(len(corners), bool), []
        for index, (box, score, label) in enumerate(zip(*some, strict=True)):
            if scores is None:
                gap = np.where((others.labels == label) & ~used, abs(others.scores - score), np.nan)
            else:
                gap = abs(scores[:, label] - score)
            near = np.flatnonzero(gap <= margin)
            overlap = overlaps(box[None], corners[near])[0]
            # A box of a few pixels loses much of its overlap to rounding.
            is_still = abs(corners[near] - box).max(1) <= tolerance * abs(some.corners).max()
            fit = np.where(
                is_still | (overlap >= 1 - math.sqrt(tolerance)), overlap - gap[near], -np.inf
            )
            if fit.max(initial=-np.inf) > -np.inf:
                used[best := near[fit.argmax()]] = True
                gaps.append(float(gap[best]))
            elif score > margin:
                missing.append(index)
        lost = some.those(np.array(missing, np.int64))
        lost = _inexcusable(lost, some, others, reading["floor"], margin) if is_final else lost
        if reading["selects"] and 50 * len(lost.scores) <= len(some.scores):
            lost = lost.those(lost.scores > scale / 2)  # a top-k may end in a near-tie
        if len(lost.scores) and not problem:
            place = ", ".join(f"{value:.4g}" for value in lost.corners[0])
            more = f", and {len(lost.scores) - 1} more" if len(lost.scores) > 1 else ""
            problem = (
                f"{fault} ({place}) of class {lost.labels[0]} with score {lost.scores[0]:.3g}{more}"
            )
    return Match(problem, max(gaps, default=0.0), sum(gaps), len(gaps), scale or 1.0)


def _inexcusable(lost: Boxes, some: Boxes, others: Boxes, floor: float, margin: float) -> Boxes:
    """The model's own threshold, limit and NMS each make a box come or go with the last digit."""
    lost = lost.those(lost.scores > floor + margin)
    is_full = len(others.scores) >= len(some.scores)
    is_last = is_full & (lost.scores <= others.scores.min(initial=np.inf) + margin)
    rivals = overlaps(lost.corners, others.corners) >= _RIVAL_OVERLAP
    has_rival = (rivals & (lost.labels[:, None] == others.labels)).any(1)
    # Shifted boxes have rivals too, but then they all do.
    is_few = 10 * len(lost.scores) <= len(some.scores)
    return lost.those(~(is_last | has_rival)) if is_few else lost


def disagreement(expected: Arrays, outputs: Arrays, reading: Reading) -> float:
    """What is asked of 8 bits, which move every box a little."""
    return 1 - likeness(detections(outputs, reading), detections(expected, reading), reading)[0]


def by_image(outputs: Arrays, batch: int) -> list[Arrays]:
    """Each image's part of each output."""
    rows = range(batch) if batch > 1 else ()
    return [[o[r : r + 1] if o.shape[:1] == (batch,) else o for o in outputs] for r in rows] or [
        outputs
    ]


def batch_in(outputs: Arrays, reading: Reading) -> int:
    boxes = outputs[reading["boxes"]]
    return len(boxes) if boxes.ndim == 3 else 1
