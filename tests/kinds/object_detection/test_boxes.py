"""Reading a detector's outputs, matching boxes, and mAP."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchvision.ops import batched_nms

from modelrace.errors import BadInput
from modelrace.kinds.object_detection.boxes import Boxes, detections, suppressed
from modelrace.kinds.object_detection.metrics import MeanAveragePrecision
from modelrace.kinds.object_detection.predict import placement_of
from modelrace.kinds.object_detection.reading import find_reading
from modelrace.kinds.object_detection.session import compare_boxes
from modelrace.spec.cases import Case
from modelrace.spec.targets import Target

LISTED = ["output[0]['boxes']", "output[0]['scores']", "output[0]['labels']"]


def reading_of(outputs, names=None, box_format=None, classes=None, threshold=None):
    case = Case("net", Target.parse("net.py:Net"), box_format=box_format)
    model = torch.nn.Module()
    model.score_thresh = threshold
    names = names or [f"output[{index}]" for index in range(len(outputs))]
    return find_reading(case, model, names, [outputs], classes)


def some_boxes(seed, count=8):
    generator = np.random.default_rng(seed)
    corners = generator.uniform(0, 400, (count, 2))
    corners = np.concatenate([corners, corners + generator.uniform(20, 120, (count, 2))], 1)
    scores = np.sort(generator.uniform(0.35, 1, count))[::-1]
    return [corners.astype("f"), scores.astype("f"), generator.integers(0, 3, count)]


def problem(expected, outputs, threshold=0.3):
    reading = reading_of(expected, LISTED, threshold=threshold)
    return compare_boxes(expected, outputs, reading, 1e-4, "").problem


@given(st.integers(0, 999), st.integers(1, 120))
@settings(max_examples=25)
def test_a_list_agrees_in_any_order_and_in_no_other_way(seed, count):
    boxes, scores, labels = eager = some_boxes(seed, count)
    order = np.random.default_rng(seed).permutation(count)
    assert problem(eager, [each[order] for each in eager]) is None
    assert problem(eager, [boxes + 2, scores, labels])
    assert problem(eager, [boxes, scores / 2, labels])
    assert problem(eager, [boxes, scores, labels + 1])
    assert problem(eager, [each[:0] for each in eager])
    assert problem(eager, [np.repeat(each, 2, 0) for each in eager])
    assert "NaN" in problem(eager, [boxes * np.nan, scores, labels])


def test_only_a_box_on_the_threshold_may_come_or_go():
    eager = some_boxes(0)
    fewer = [each[:-1] for each in eager]
    assert "lacks eager's box" in problem(eager, fewer)
    eager[1][-1] = 0.30001
    assert problem(eager, fewer) is None and problem(fewer, eager) is None


@given(st.integers(0, 999))
@settings(max_examples=25)
def test_suppression_keeps_what_torchvision_keeps(seed):
    boxes = Boxes(*some_boxes(seed, 200))
    kept = batched_nms(*(torch.tensor(each.copy()) for each in boxes), 0.3)
    assert np.array_equal(suppressed(boxes, 0.3, 300).corners, boxes.corners[kept])


def test_each_kind_of_head_gives_the_same_boxes():
    corners, scores, labels = some_boxes(3, 20)
    classes = np.eye(3, dtype="f")[labels] * scores[:, None]
    centres = np.hstack([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]])
    logits = np.log((classes + 1e-9) / (1 - classes))
    heads = [
        ("cxcywh", [np.hstack([centres, classes]).T]),
        ("xyxy", [np.hstack([corners, logits])]),
        ("xywh", [np.hstack([corners[:, :2], centres[:, 2:], scores[:, None], classes > 0])]),
        ("xyxy", [np.hstack([corners, scores[:, None], labels[:, None]])]),
        ("xyxy", [classes, corners]),
        ("xyxy", [corners, scores, labels]),
    ]
    for box_format, outputs in heads:
        outputs = [each[None] for each in outputs]
        reading = reading_of(outputs, box_format=box_format, classes=3)
        found = detections(outputs, reading)
        assert np.allclose(found.corners, corners, atol=1e-3) and not reading["normalised"]
        assert np.allclose(found.scores, scores, atol=1e-5) and (found.labels == labels).all()
    shares = [np.hstack([corners / 640, classes])[None]]
    assert reading_of(shares, box_format="xyxy+classes")["normalised"]
    with pytest.raises(BadInput, match=r"xyxy\+objectness"):
        reading_of(shares, box_format="xyxy")
    with pytest.raises(BadInput, match="--box-format"):
        reading_of(shares)


@given(st.integers(40, 3000), st.integers(40, 3000))
def test_an_image_gets_the_size_that_transformers_gives_it(width, height):
    from transformers.image_transforms import get_size_with_aspect_ratio

    frame = {"fit": "short side", "short_side": 800, "sides": [1, 1333], "multiple": 1}
    ours = placement_of((width, height), frame | {"size": [0, 0]}).resized
    assert ours[::-1] == get_size_with_aspect_ratio((height, width), 800, 1333)


@given(st.integers(0, 999))
@settings(max_examples=10)
def test_a_resample_has_the_map_that_pycocotools_gives_those_images(seed):
    generator, images = np.random.default_rng(seed), []
    for index in range(6):
        corners, scores, labels = some_boxes(seed + index)
        boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]]).tolist()
        label = [
            [int(n), *box, 1.0, int(generator.random() < 0.1)]
            for n, box in zip(labels, boxes, strict=True)
        ]
        moved = corners + generator.normal(0, 4, corners.shape)
        images.append(([moved[1:], scores[1:], labels[1:]], label[: index + 2]))

    def metric_of(chosen):
        metric = MeanAveragePrecision({"categories": {"0": 0, "1": 1, "2": 2}, "reading": {}})
        for index in chosen:
            metric.add(*images[index])
        return metric

    chosen = generator.integers(0, 6, 6)
    assert metric_of(range(6)).value_on(chosen) == pytest.approx(metric_of(chosen).value())


def test_many_faint_boxes_do_not_excuse_a_fault_in_the_confident_ones():
    boxes, scores, labels = eager = some_boxes(1, 100)
    scores[3:] /= 10
    sure = np.arange(100) < 3
    assert problem(eager, [boxes + 5 * sure[:, None], scores, labels], 0.01)
    assert problem(eager, [boxes, scores / (1 + sure), labels], 0.01)
    assert problem(eager, [np.concatenate([each, each[:3]]) for each in eager], 0.01)
    assert (
        problem(eager, [boxes + 5 * (np.arange(100) == 50)[:, None], scores, labels], 0.01) is None
    )


@pytest.mark.parametrize("tolerance", [1e-4, 0.05])
def test_an_unstated_threshold_never_lets_an_empty_answer_pass(tolerance):
    boxes, _, labels = some_boxes(0, 2)
    eager = [boxes, np.array([0.97, 0.92], "f"), labels]
    empty = [each[:0] for each in eager]
    assert compare_boxes(eager, empty, reading_of(eager, LISTED), tolerance, "").problem


def test_a_head_with_more_numbers_than_classes_is_not_guessed_at():
    with pytest.raises(BadInput, match="35 numbers after each box, for 3 classes"):
        reading_of([np.random.default_rng(0).random((1, 39, 200))], box_format="cxcywh", classes=3)
