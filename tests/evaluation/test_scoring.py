import numpy as np
import pytest
from PIL import Image

from modelrace import BadInput
from modelrace.report.terminal import print_results
from support import OWN, RGB, SHARED, snapshot_of, statuses, write_images

SAME = {"args": {"factor": 1.0}}


@pytest.fixture
def colours(tmp_path):
    """Ten images. The last, alone in a short batch, is the only one filed wrongly."""
    root = write_images(tmp_path / "colours", RGB)
    Image.new("RGBA", (8, 8), "blue").save(root / "red/9.png")
    return root


def test_every_engine_is_scored_on_every_sample(race, colours, capsys):
    rows = race(f"{OWN}:Brightest", data=colours, batch_size=3)
    assert len(rows) == 5
    for row in rows.values():
        assert (row["status"], row["accuracy"], row["agreement"]) == ("ok", 0.9, 1)
        assert (row["accuracy_samples"], row["input_shapes"]) == (10, "[[3, 3, 8, 8]]")
    print_results(list(rows.values()))
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("90.00%", "9 of 10 right", "not normalised"))


@pytest.mark.parametrize(
    ("options", "accuracy"),
    [
        ({"classes": "red,green,blue"}, 0.4),
        ({"preprocess": f"{OWN}:as_bgr"}, 0.4),
        ({"preprocess": {"mean": [0, -9, 0]}, "input_shape": "4,3,5,5"}, 0.3),
    ],
)
def test_classes_and_preprocessing_can_be_overridden(race, colours, options, accuracy):
    row = race(f"{OWN}:Brightest", data=colours, engines="eager", **options)["eager"]
    assert row["accuracy"] == accuracy


def test_without_labels_there_is_only_agreement(race, colours):
    row = race(f"{OWN}:Brightest", data=colours / "red", engines="openvino")["openvino"]
    assert (row["accuracy"], row["metric"], row["agreement"]) == (None, None, 1)


@pytest.mark.parametrize(
    ("metric", "score"), [("mae", 2), (f"{OWN}:squared_error", 6), (f"{OWN}:WorstError", 4)]
)
def test_own_data_under_any_metric(race, metric, score):
    options = {"data": f"{OWN}:loader", "metric": metric, "batch_size": 3, "engines": "openvino"}
    for row in race(f"{OWN}:Scaled", **SAME, **options).values():
        assert (row["score"], row["accuracy"]) == (pytest.approx(score), None)
        assert (row["accuracy_samples"], row["agreement"]) == (5, 1)


@pytest.fixture
def late_seven(tmp_path):
    inputs = np.random.default_rng(0).random((40, 3))
    inputs[37, 0] = 7
    np.savez(tmp_path / "set.npz", x=inputs, y=inputs.argmax(1))
    return tmp_path / "set.npz"


def test_one_wrong_answer_on_real_data_is_a_mismatch_that_keeps_its_score(race, late_seven):
    rows = race(f"{OWN}:WrongAtSevenWhenTraced", data=late_seven, engines="torchscript")
    row = rows["torchscript"]
    assert (row["status"], row["accuracy"], row["max_abs_diff"]) == ("mismatch", 1, 1)
    assert "1 of 40 samples differ" in row["reason"]
    assert "set.npz, row 38" in row["reason"]
    assert row["latency_p50_ms"] is None


def test_nothing_is_ok_when_eager_dies_on_a_sample(race, late_seven):
    rows = race(f"{OWN}:CrashesAtSeven", data=late_seven, engines="torchscript")
    assert statuses(rows) == {"eager": "failed", "torchscript": "skipped"}
    assert "row 33" in rows["eager"]["reason"]
    assert rows["eager"]["accuracy"] is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "not a class.*--metric mae"),
        ({"metric": "miou"}, "needs a mask"),
        ({"metric": f"{OWN}:broken_metric"}, r"metric fails.*own_models.py, line"),
        ({"metric": "mae", "input_shape": "1,4"}, "contradicts"),
        ({"metric": "mae", "preprocess": {"mean": 0.5}}, "doesn't apply"),
    ],
)
def test_scoring_that_cant_work_is_refused_before_any_export(tmp_path, options, words):
    with pytest.raises(BadInput, match=words):
        snapshot_of(f"{OWN}:Scaled", tmp_path, data=f"{OWN}:loader", **SAME, **options)


def test_black_and_white_array_masks_are_cropped_with_their_images(race, tmp_path):
    images, masks = np.zeros((2, 8, 16, 3), np.uint8), np.zeros((2, 8, 16), np.uint8)
    images[..., 0], images[:, :, 4:6, 1], masks[:, :, 4:6] = 100, 255, 255
    np.savez(tmp_path / "set.npz", x=images, y=masks)
    options = {"input_shape": "1,3,8,8", "preprocess": {"resize": 8}, "engines": "eager"}
    row = race(f"{OWN}:Scaled", data=tmp_path / "set.npz", **SAME, **options)["eager"]
    assert (row["metric"], row["accuracy"]) == ("miou", 1)
    assert "white in the masks is class 1" in row["scoring"]


def test_what_would_silently_change_the_samples_is_refused(tmp_path, colours):
    with pytest.raises(BadInput, match="drop_last"):
        snapshot_of(f"{OWN}:Brightest", tmp_path, data=f"{OWN}:dropping_loader")
    with pytest.raises(BadInput, match="Images become float32"):
        snapshot_of(f"{OWN}:Brightest", tmp_path, data=colours, input_shape="1,3,8,8:uint8")


def test_a_torchvision_segmenter_is_scored_by_mean_iou(race, tmp_path):
    import torch
    from sklearn.metrics import jaccard_score
    from torchvision.models import segmentation

    root = write_images(tmp_path / "set", {"images": (128, 128, 128)}, size=(32, 32))
    preset = segmentation.LRASPP_MobileNet_V3_Large_Weights.DEFAULT.transforms(resize_size=None)
    images = torch.stack([preset(Image.open(root / f"images/{n}.png")) for n in range(3)])
    torch.manual_seed(0)
    model = segmentation.lraspp_mobilenet_v3_large(weights_backbone=None, num_classes=3)
    with torch.no_grad():
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = None
        model(torch.cat([images, torch.randn(29, 3, 32, 32)]))
        predicted = model.eval()(images)["out"].argmax(1).numpy()
    torch.save(model.state_dict(), tmp_path / "segmenter.pt")
    masks = predicted.astype(np.uint8)
    masks[:, :8], masks[:, -2:] = 1, 255
    (root / "masks").mkdir()
    for number, mask in enumerate(masks):
        Image.fromarray(mask).convert("P").save(root / f"masks/{number}.png")
    expected = jaccard_score(masks[masks != 255], predicted[masks != 255], average="macro")
    assert 0.1 < expected < 0.95

    rows = race(
        "torchvision:lraspp_mobilenet_v3_large",
        args={"num_classes": 3},
        weights=tmp_path / "segmenter.pt",
        data=root,
        input_shape="2,3,32,32",
        engines="torchscript,openvino",
    )
    for row in rows.values():
        assert (row["status"], row["metric"]) == ("ok", "miou")
        assert row["accuracy"] == pytest.approx(expected, abs=2e-3)


@pytest.mark.skipif(not SHARED.exists(), reason="the ImageNet sample is not beside the checkout")
def test_resnet18_gets_409_of_the_imagenet_sample(race):
    row = race("timm:resnet18.a1_in1k", data=SHARED / "imagenet-sample", engines="eager")["eager"]
    assert (row["accuracy"], row["accuracy_samples"]) == (409 / 500, 500)
