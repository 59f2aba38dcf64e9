"""Detectors from their data to a shipped folder, against pycocotools and their own libraries."""

import inspect
import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

import detectors
from detectors import coco_map, head_loss, list_loss, trained, write_hub_detector, write_shapes
from encoders import load_shipped
from support import predictions, quick_race, ship, snapshot_of, statuses, without_prefect

FILE = inspect.getfile(detectors)
HEAD = {"box_format": "cxcywh", "input_shape": "1,3,64,64"}


class Changed(torch.nn.Module):
    def __init__(self, model, change):
        super().__init__()
        self.model, self.change = model, change

    def forward(self, images):
        return self.change(self.model(images))


def images_in(shapes):
    return sorted((shapes / "yolo/images/val").iterdir())


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    return write_shapes(tmp_path_factory.mktemp("shapes"))


@pytest.fixture(scope="module")
def head(shapes):
    torch.manual_seed(0)
    model = trained(detectors.Head(), head_loss, 200)
    torch.save(model.state_dict(), shapes / "head.pt")
    return model


@pytest.fixture(scope="module")
def raced(shapes, head):
    """With three exports of the user's own."""
    changes = {
        "shifted": lambda made: made + torch.tensor([1.0, 0, 0, 0, 0, 0])[:, None],
        "halved": lambda made: made * torch.tensor([1, 1, 1, 1, 0.5, 0.5])[:, None],
        "reordered": lambda made: made.flip(2),
    }
    for name, change in changes.items():
        traced = torch.jit.trace(Changed(head, change), torch.rand(1, 3, 64, 64))
        traced.save(shapes / f"{name}.pt")
    options = {"weights": shapes / "head.pt", "data": shapes / "coco.json", "gate": 0.8, **HEAD}
    options["artifact"] = [shapes / f"{name}.pt" for name in changes]
    with without_prefect():
        return quick_race(f"{FILE}:Head", shapes / "store", precision="fp32,int8", **options)


def test_a_yolo_style_head_gets_one_map_on_every_engine(raced):
    eager = raced["eager"]
    assert (eager["task"], eager["metric"]) == ("object-detection", "map") and eager["score"] > 0.2
    assert eager["preprocess_ms"] > 0 and eager["postprocess_ms"] > 0
    for engine in ("torchscript", "executorch", "openvino", "onnxruntime"):
        assert raced[engine]["status"] == "ok"
        assert raced[engine]["score"] == pytest.approx(eager["score"], abs=1e-6)
    for engine in ("executorch", "openvino", "onnxruntime"):
        row = raced[f"{engine}-int8"]
        assert row["status"] == "ok" and row["gate_low"] < row["gate_value"] < row["gate_high"]


def test_shifted_boxes_and_halved_scores_are_mismatches_and_another_order_is_not(raced):
    own = {name: raced[f"torchscript:{name}.pt"] for name in ("shifted", "halved", "reordered")}
    assert statuses(own) == {"shifted": "mismatch", "halved": "mismatch", "reordered": "ok"}
    assert "lacks eager's box" in own["shifted"]["reason"]


@pytest.mark.parametrize("engine", ["onnxruntime-fp32", "openvino-int8"])
def test_a_shipped_detector_gives_the_boxes_that_were_scored(raced, shapes, cli, engine):
    results = predictions(ship(cli, shapes / "store", engine), *images_in(shapes))
    assert coco_map(shapes, results) == pytest.approx(
        raced[engine.removesuffix("-fp32")]["score"], abs=1e-6
    )
    # The first is stored on its side, and its boxes are where a viewer shows the squares.
    truths = json.loads((shapes / "coco.json").read_text())["annotations"][:2]
    best = sorted(each["box"] for each in results[0]["boxes"][:2])
    assert np.allclose([box[:2] for box in best], [each["bbox"][:2] for each in truths], atol=8)


def test_the_report_draws_the_boxes_that_differ(raced, shapes, cli, tmp_path):
    assert cli("report", "--store", shapes / "store", "--to", tmp_path / "page.html")[0] == 0
    page = (tmp_path / "page.html").read_text()
    assert "Where torchscript:shifted.pt differs most from eager" in page
    assert '<details class="differences" open>' in page and "post ms" in page
    assert page.count('<g class="eager"><rect') >= 4 and "data:image/jpeg;base64" in page
    assert "detectors.py:Head" in cli("history", "--store", shapes / "store")[1]
    assert cli("project", "--store", shapes / "store")[0] == 0


def test_a_yolo_folder_scores_as_its_coco_json_does_in_batches_too(raced, shapes, race):
    options = {"weights": shapes / "head.pt", "data": shapes / "yolo", "dynamic": "batch", **HEAD}
    rows = race(f"{FILE}:Head", engines="openvino", batch_size=3, **options)
    assert rows["openvino"]["score"] == pytest.approx(raced["eager"]["score"], abs=1e-6)


@pytest.mark.parametrize("name", ["ssd", "faster_rcnn"])
def test_torchvision_detectors_resize_for_themselves(name, shapes, race, store, cli):
    torch.manual_seed(0)
    model = trained(getattr(detectors, name)(), list_loss, 60)
    torch.save(model.state_dict(), weights := shapes / f"{name}.pt")
    options = {"weights": weights, "data": shapes / "coco.json", "classes": "none,red,green"}
    rows = race(f"{FILE}:{name}", engines="torchscript,openvino,onnxruntime", **options)
    assert set(statuses(rows).values()) == {"ok"} and rows["eager"]["score"] > 0.1
    results = load_shipped(ship(cli, store, "onnxruntime")).predict(images_in(shapes))
    assert coco_map(shapes, results) == pytest.approx(rows["eager"]["score"], abs=1e-6)
    assert len({len(each["boxes"]) for each in results}) > 1
    image = np.array(ImageOps.exif_transpose(Image.open(images_in(shapes)[0])))
    (own,) = model([torch.tensor(image).permute(2, 0, 1) / 255])
    assert np.allclose([b["box"] for b in results[0]["boxes"]], own["boxes"].detach(), atol=0.01)


def test_boxes_that_all_tie_prove_nothing(tmp_path):
    options = {"random_weights": True, "task": "object-detection"}
    snapshot = snapshot_of("torchvision:ssdlite320_mobilenet_v3_large", tmp_path, **options)
    assert "tie in score" in snapshot.behaviour.no_proof and snapshot.has_own_nms


@pytest.mark.parametrize(
    ("family", "engine"), [("Detr", "onnxruntime"), ("Yolos", "openvino"), ("RTDetr", "openvino")]
)
def test_a_hub_detector_gives_the_boxes_of_its_own_processor(
    family, engine, shapes, race, store, cli, tmp_path
):
    import transformers

    target = write_hub_detector(tmp_path / "detector", family)
    rows = race(f"hf:{target}", data=shapes / "yolo/data.yaml", engines=engine)
    assert statuses(rows) == {"eager": "ok", engine: "ok"}
    processor = transformers.AutoImageProcessor.from_pretrained(target, backend="pil")
    model = transformers.AutoModelForObjectDetection.from_pretrained(target)
    shipped = load_shipped(ship(cli, store, engine))
    for image in map(Image.open, images_in(shapes)[1:4]):
        outputs = model(**processor(image, return_tensors="pt"))
        (own,) = processor.post_process_object_detection(outputs, 0.0, [image.size[::-1]])
        (found,) = shipped.predict(image)
        scores = [each["score"] for each in found["boxes"]]
        assert np.allclose(scores, sorted(own["scores"].tolist(), reverse=True), atol=1e-3)
        corners = np.sort([each["box"] for each in found["boxes"]], 0)
        assert np.allclose(corners, own["boxes"].detach().sort(0).values, atol=0.1)
    assert "torch" not in Path(store).with_name(engine).joinpath("requirements.txt").read_text()
