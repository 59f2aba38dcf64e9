import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, jaccard_score, roc_auc_score

from modelrace import BadInput
from modelrace.kinds.supervised.metrics import MeanAbsoluteError, MeanIoU, Top1
from modelrace.kinds.supervised.sklearn_metrics import F1, MacroF1, RocAuc, RootMeanSquaredError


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


@given(st.integers(0, 999), st.integers(2, 5))
def test_scores_of_classes_are_scikit_learns_over_all_the_samples(seed, classes):
    generator = np.random.default_rng(seed)
    logits, labels = generator.standard_normal((30, classes)), np.arange(30) % classes
    shares = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    of_auc = shares[:, 1] if classes == 2 else shares
    expected = {
        MacroF1: f1_score(labels, logits.argmax(1), average="macro"),
        RocAuc: roc_auc_score(labels, of_auc, multi_class="ovr"),
    } | ({F1: f1_score(labels, logits.argmax(1))} if classes == 2 else {})
    for kind, value in expected.items():
        metric = kind()
        for row, label in zip(shares if seed % 2 else logits, labels, strict=True):
            metric.add([row[None]], int(label))
        assert metric.value() == pytest.approx(value)


def test_the_root_mean_squared_error_spans_more_values_than_are_held():
    got, wanted = np.random.default_rng(0).standard_normal((2, 5, 30_000))
    metric = RootMeanSquaredError()
    for pair in zip(got, wanted, strict=True):
        metric.add([pair[0]], pair[1])
    assert metric.value() == pytest.approx(np.sqrt(np.mean((got - wanted) ** 2)))
