"""COCO JSON and YOLO folders, as labelling tools write them."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps

from detectors import IDS, NAMES, write_shapes
from modelrace.datasets.boxes.readers import open_boxes
from modelrace.errors import BadInput
from modelrace.spec.cases import Data


@pytest.fixture
def shapes(tmp_path):
    return write_shapes(tmp_path, 4)


def boxes_in(path):
    dataset = open_boxes(Data(str(path)))
    return [
        [[dataset.categories.get(box[0]), *np.round(box[1:5], 6)] for box in sample.label]
        for sample in dataset.samples()
    ]


def edited(shapes, change):
    content = json.loads((shapes / "coco.json").read_text())
    change(content)
    (shapes / "coco.json").write_text(json.dumps(content), encoding="utf-8-sig")
    return shapes / "coco.json"


def test_every_layout_gives_the_same_boxes(shapes):
    expected = boxes_in(shapes / "coco.json")
    assert len(expected) == 4 and {box[0] for each in expected for box in each} == set(NAMES)
    for path in ("", "yolo", "yolo/data.yaml", "yolo/images/val"):
        assert boxes_in(shapes / path) == expected
    for part in ("images", "labels"):
        shutil.copytree(shapes / f"yolo/{part}/val", shapes / f"roboflow/valid/{part}")
        shutil.copytree(shapes / f"yolo/{part}/val", shapes / "flat", dirs_exist_ok=True)
    (shapes / "roboflow/data.yaml").write_text(f"val: ../valid/images\nnames: {NAMES}")
    (shapes / "flat/classes.txt").write_text("red\r\ngreen\r\n")
    for path in ("roboflow", "roboflow/data.yaml", "roboflow/valid", "flat"):
        assert boxes_in(shapes / path) == expected


def test_a_polygon_gives_its_box_and_a_missing_file_no_box(shapes):
    (shapes / "yolo/labels/val/2.txt").write_text("\n1 0.25 0.5 0.75 0.25 0.5 1\n\n")
    (shapes / "yolo/labels/val/3.txt").unlink()
    assert boxes_in(shapes / "yolo")[2:] == [[["green", 20, 20, 40, 60]], []]


@pytest.mark.parametrize("turn", [5, 6, 7, 8])
def test_boxes_in_a_photos_stored_pixels_are_turned_with_it(turn, tmp_path):
    pixels, exif = np.zeros((20, 30), np.uint8), Image.Exif()
    pixels[2:7, 3:13], exif[0x0112] = 255, turn
    Image.fromarray(pixels).save(tmp_path / "a.png", exif=exif)
    content = {
        "images": [{"id": 1, "file_name": "a.png", "width": 30, "height": 20}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [3, 2, 10, 5]}],
        "categories": [{"id": 1, "name": "bar"}],
    }
    (tmp_path / "coco.json").write_text(json.dumps(content))
    x0, y0, x1, y1 = ImageOps.exif_transpose(Image.open(tmp_path / "a.png")).getbbox()
    assert boxes_in(tmp_path) == [[["bar", x0, y0, x1 - x0, y1 - y0]]]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda c: c["images"][0].update(width=50), "resized after"),
        (lambda c: c["images"][0].update(file_name="gone.png"), "gone.png"),
        (lambda c: c["images"][0].update(id=10), "same id"),
        (lambda c: c["annotations"][0].update(image_id=99), "no such image"),
        (lambda c: c["annotations"][0].update(category_id=max(IDS) + 1), "not listed"),
        (lambda c: c["annotations"][0].update(bbox=[1, 2, 3]), "bbox"),
        (lambda c: [a.update(bbox=[0.1] * 4) for a in c["annotations"]], "shares"),
        (lambda c: [a.update(bbox=[60, 60, 80, 80]) for a in c["annotations"]], "x0, y0"),
        (lambda c: c.pop("categories"), "categories"),
    ],
)
def test_faulty_coco_json_is_refused_by_its_cause(change, said, shapes):
    with pytest.raises(BadInput, match=said):
        boxes_in(edited(shapes, change))


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("0 10 20 30 40", "outside 0 to 1"),
        ("5 .5 .5 .1 .1", "class 5"),
        ("0 0,5 0,5 0,1 0,1", "line 1"),
    ],
)
def test_a_faulty_yolo_line_is_refused_by_its_cause(line, said, shapes):
    (shapes / "yolo/labels/val/1.txt").write_text(line)
    with pytest.raises(BadInput, match=said):
        boxes_in(shapes / "yolo")


def test_a_parent_category_with_no_box_is_no_class(shapes):
    def add_parent(content):
        for each in content["categories"]:
            each["supercategory"] = "squares"
        content["categories"].append({"id": 0, "name": "squares", "supercategory": "none"})

    assert list(open_boxes(Data(str(edited(shapes, add_parent)))).categories) == IDS
