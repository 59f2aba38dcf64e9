"""COCO's mean average precision, over overlaps of 0.5 to 0.95."""

import contextlib
import functools
import io
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from modelrace.kinds.metrics import Metric, metric_library
from modelrace.kinds.object_detection.boxes import Boxes, likeness
from modelrace.spec.arrays import Array, Arrays


class MeanAveragePrecision(Metric):
    """A sample's outputs are its boxes' corners, scores and classes."""

    coarse = resamples = True

    def __init__(self, settings: Mapping[str, Any]) -> None:
        super().__init__()
        self._classes, self._reading = settings["categories"], settings["reading"]
        self._images: list[tuple[Arrays, list[Any]]] = []

    def add(self, outputs: Arrays, label: Any) -> None:
        metric_library("pycocotools", "map", "detection")
        self._images.append((outputs, [box for box in label if str(box[0]) in self._classes]))

    def agreement(self, outputs: Arrays, reference: Arrays) -> float:
        return likeness(Boxes(*outputs), Boxes(*reference), self._reading)[0]

    def difference(self, outputs: Arrays, reference: Arrays) -> float:
        return round(likeness(Boxes(*outputs), Boxes(*reference), self._reading)[1], 9)

    def step(self) -> float:
        return 1 / max(1, sum(len(label) for _, label in self._images))

    def value(self) -> float:
        with contextlib.redirect_stdout(io.StringIO()):
            self._evaluation.accumulate()
        precisions = self._evaluation.eval["precision"]
        return float(precisions[precisions > -1].mean()) if (precisions > -1).any() else math.nan

    def value_on(self, samples: Array) -> float:
        """From pycocotools' matches. Its own `accumulate` is far too slow for each resample."""
        repeats, areas = np.bincount(samples, minlength=len(self._images)), []
        levels = self._evaluation.params.recThrs
        for images, right, wrong, truths in self._matches:
            if total := int(repeats @ truths):
                hits, misses = (np.cumsum(each * repeats[images], 1) for each in (right, wrong))
                precisions = np.pad(hits / np.maximum(hits + misses, 1), ((0, 0), (0, 1)))
                best = np.maximum.accumulate(precisions[:, ::-1], 1)[:, ::-1]
                places = [np.searchsorted(recalls, levels) for recalls in hits / total]
                areas.append(np.take_along_axis(best, np.array(places), 1).mean())
        return float(np.mean(areas)) if areas else math.nan

    @functools.cached_property
    def _evaluation(self) -> Any:
        truths, found = [], []
        for image, ((corners, scores, labels), label) in enumerate(self._images):
            truths += [
                _annotation(image, self._classes[str(category)], box, area=area, iscrowd=is_crowd)
                for category, *box, area, is_crowd in label
            ]
            sides = corners[:, 2:] - corners[:, :2]
            boxes = np.concatenate([corners[:, :2], sides], 1).tolist()
            found += [
                _annotation(image, number, box, area=box[2] * box[3], iscrowd=0, score=score)
                for box, score, number in zip(boxes, scores.tolist(), labels.tolist(), strict=True)
            ]
        library = metric_library("pycocotools.cocoeval", "map", "detection")
        with contextlib.redirect_stdout(io.StringIO()):
            evaluation = library.COCOeval(self._indexed(truths), self._indexed(found), "bbox")
            settings = evaluation.params
            settings.areaRng, settings.areaRngLbl, settings.maxDets = [[0, 1e10]], ["all"], [100]
            evaluation.evaluate()
        return evaluation

    def _indexed(self, annotations: list[dict[str, Any]]) -> Any:
        coco = metric_library("pycocotools.coco", "map", "detection").COCO()
        coco.dataset = {
            "images": [{"id": image} for image in range(len(self._images))],
            "categories": [{"id": number} for number in set(self._classes.values())],
            "annotations": [each | {"id": n} for n, each in enumerate(annotations, 1)],
        }
        coco.createIndex()
        return coco

    @functools.cached_property
    def _matches(self) -> list[tuple[Array, Array, Array, Array]]:
        """For each class, best box first: its image, and whether it is right or wrong at each
        overlap. Then each image's number of true boxes."""
        by_class: dict[int, list[Any]] = {}
        for each in filter(None, self._evaluation.evalImgs):
            by_class.setdefault(each["category_id"], []).append(each)
        matches = []
        for results in by_class.values():
            order = np.argsort([-s for each in results for s in each["dtScores"]], kind="stable")
            images = np.array([each["image_id"] for each in results for _ in each["dtScores"]], int)
            matched, ignored = (
                np.concatenate([each[key] for each in results], 1)[:, order].astype(bool)
                for key in ("dtMatches", "dtIgnore")
            )
            truths = np.zeros(len(self._images), int)
            for each in results:
                truths[each["image_id"]] = np.count_nonzero(each["gtIgnore"] == 0)
            matches.append((images[order], matched & ~ignored, ~matched & ~ignored, truths))
        return matches


def _annotation(image: int, category: int, box: list[float], **more: float) -> dict[str, Any]:
    return {"image_id": image, "category_id": category, "bbox": box, **more}
