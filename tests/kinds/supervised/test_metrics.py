import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import jaccard_score

from modelrace import BadInput
from modelrace.kinds.supervised.metrics import MeanAbsoluteError, MeanIoU, Top1


@given(st.integers(0, 999), st.integers(2, 6))
def test_mean_iou_is_scikit_learns_over_the_pixels_that_count(seed, classes):
    generator = np.random.default_rng(seed)
    scores = generator.standard_normal((3, 1, classes, 2, 3))
    masks = generator.choice([*range(classes), 255], (3, 2, 3))
    metric = MeanIoU()
    for output, mask in zip(scores, masks, strict=True):
        metric.add([output], mask)
    counted = masks != 255
    expected = jaccard_score(masks[counted], scores[:, 0].argmax(1)[counted], average="macro")
    assert metric.value() == pytest.approx(expected)


def test_a_small_prediction_is_enlarged_to_its_mask():
    metric = MeanIoU()
    metric.add([np.array([[[0, 1]]])], np.array([[0, 0, 1, 1]] * 2))
    assert metric.value() == 1


def test_top1_takes_scores_or_classes_and_nan_is_never_right():
    metric = Top1()
    for output, label in [([[0.1, 0.9]], 1), ([1], 1), ([0.9, 0.1], 1), ([[np.nan, 0]], 0)]:
        metric.add([np.array(output)], label)
    assert metric.value() == 0.5
    assert metric.agreement([np.array([[0.0, 1]])], [np.array([[1.0, 0]])]) == 0


def test_mean_absolute_error_never_broadcasts():
    metric = MeanAbsoluteError()
    metric.add([np.array([[1.0]])], "2.5")
    metric.add([np.array([[1.0]])], np.array(0.5))
    assert metric.value() == 1
    with pytest.raises(BadInput, match="shape"):
        metric.add([np.ones((1, 3))], 1.0)
