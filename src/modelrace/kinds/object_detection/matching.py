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
from modelrace.parity.tokens import score_margin
from modelrace.spec.arrays import Array, Arrays

_RIVAL_OVERLAP = 0.3


class Match(NamedTuple):
    problem: str | None
    gaps: list[float]
    """Between the scores of each two boxes that match."""
    scale: float


def match_boxes(expected: Arrays, outputs: Arrays, reading: Reading, tolerance: float) -> Match:
    """Of one image. Each side's boxes are looked for among the other's.

    Where the outputs come before any threshold or NMS, they are looked for among all candidates.
    """
    eager, own = detections(expected, reading), detections(outputs, reading)
    scale = max(float(eager.scores.max(initial=0)), reading["usual_score"])
    margin = scale * score_margin(tolerance)
    is_final = reading["layout"] in ("list", "rows")
    problem, gaps = None, list[float]()
    for some, others, other_outputs, fault in (
        (eager, own, outputs, "lacks eager's box"),
        (own, eager, expected, "has a box that eager lacks,"),
    ):
        among = others if is_final else candidates(other_outputs, reading)
        found, used = _search(some, among, margin, tolerance)
        gaps += found[~np.isnan(found)].tolist()
        lost = some.those(np.isnan(found) & (some.scores > margin))
        if is_final:
            lost = _inexcusable(lost, some, others, used, reading, margin, scale)
        elif reading["selects"] and 50 * len(lost.scores) <= len(some.scores):
            lost = lost.those(lost.scores > scale / 2)  # its top-k may end in a near-tie
        if len(lost.scores) and not problem:
            place = ", ".join(f"{value:.4g}" for value in lost.corners[0])
            problem = f"{fault} ({place}) of class {lost.labels[0]} with score {lost.scores[0]:.3g}"
            problem += f", and {len(lost.scores) - 1} more" if len(lost.scores) > 1 else ""
    return Match(problem, gaps, scale or 1.0)


def _search(
    some: Boxes, among: Boxes | tuple[Array, Array], margin: float, tolerance: float
) -> tuple[Array, Array]:
    """How far each one's match is from it in score, or NaN; and which of `among` are matches."""
    corners, scores = among[:2]
    found, used = np.full(len(some.scores), np.nan), np.zeros(len(corners), bool)
    for index, (box, score, label) in enumerate(zip(*some, strict=True)):
        if isinstance(among, Boxes):
            gaps = np.where((among.labels == label) & ~used, abs(scores - score), np.nan)
        else:
            gaps = abs(scores[:, label] - score)
        near = np.flatnonzero(gaps <= margin)
        overlap = overlaps(box[None], corners[near])[0]
        # A box of a few pixels loses much of its overlap to rounding.
        is_still = abs(corners[near] - box).max(1) <= tolerance * abs(some.corners).max()
        if (fits := is_still | (overlap >= 1 - math.sqrt(tolerance))).any():
            best = near[fits][(overlap - gaps[near])[fits].argmax()]
            found[index], used[best] = gaps[best], True
    return found, used


def _inexcusable(
    lost: Boxes,
    some: Boxes,
    others: Boxes,
    used: Array,
    reading: Reading,
    margin: float,
    scale: float,
) -> Boxes:
    """The model's own threshold, limit and NMS each make a box come or go with the last digit."""
    # Never so high that an export could pass by finding nothing.
    lost = lost.those(lost.scores > min(reading["floor"] + margin, reading["usual_score"] - margin))
    rivals = overlaps(lost.corners, others.corners) >= _RIVAL_OVERLAP
    rivals &= lost.labels[:, None] == others.labels
    is_tied = (rivals & ~used & (abs(lost.scores[:, None] - others.scores) <= margin)).any(1)
    is_full = len(others.scores) >= len(some.scores)
    is_last = is_full & (lost.scores <= others.scores.min(initial=np.inf) + margin)
    # Shifted boxes have rivals too, but then they all do.
    is_sure = lost.scores > scale / 2
    few_sure = 4 * is_sure.sum() <= (some.scores > scale / 2).sum()
    few_in_all = 10 * len(lost.scores) <= len(some.scores)
    excused = np.where(is_sure, is_tied | is_last, rivals.any(1) | is_last)
    return lost.those(~(excused & np.where(is_sure, few_sure, few_in_all)))


def disagreement(expected: Arrays, outputs: Arrays, reading: Reading) -> float:
    """What is asked of 8 bits, which move every box a little."""
    shares = [
        likeness(detections(got, reading), detections(want, reading), reading)[0]
        for want, got in image_by_image(expected, outputs, reading)
    ]
    return 1 - float(np.mean(shares))


def image_by_image(
    expected: Arrays, outputs: Arrays, reading: Reading
) -> list[tuple[Arrays, Arrays]]:
    boxes = expected[reading["boxes"]]
    batch = len(boxes) if boxes.ndim == 3 else 1
    return list(zip(by_image(expected, batch), by_image(outputs, batch), strict=True))


def by_image(outputs: Arrays, batch: int) -> list[Arrays]:
    """Each image's part of each output."""
    if batch == 1:
        return [outputs]
    return [[o[r : r + 1] if o.shape[:1] == (batch,) else o for o in outputs] for r in range(batch)]
