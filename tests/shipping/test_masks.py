import inspect
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

import modelrace
from encoders import load_shipped
from streaming_models import UNet
from support import OWN, predictions, ship

USES = """
import numpy, predict, pytest
model = predict.load()
pixels = numpy.ones((1, 3, 8, 8), "f")
outputs = model.answer({"x": pixels})
assert outputs["out"] is outputs[0] and dict(outputs)["mean"].tolist() == [1]
with pytest.raises(ValueError, match="x is all NaN"):
    model.answer(pixels * numpy.nan)
pixels[0, 0, 0, 0] = numpy.nan
with pytest.warns(match="x holds NaN"):
    model.answer(pixels)
"""


def test_a_mask_has_its_images_size_and_outputs_have_their_own_names(race, store, tmp_path):
    images, masks = np.zeros((2, 8, 8, 3), np.uint8), np.zeros((2, 8, 8), np.uint8)
    images[..., 0], images[:, 2:4, :, 1], masks[:, 2:4] = 100, 255, 1
    np.savez(tmp_path / "set.npz", x=images, y=masks)
    options = {"input_shape": "1,3,8,8", "preprocess": {"resize": 8}, "engines": "onnxruntime"}
    assert race(f"{OWN}:GreenPixels", data=tmp_path / "set.npz", **options)["eager"]["score"] == 1
    (abandoned := tmp_path / ".shipped.0123abcd.partial").mkdir()
    folder = modelrace.ship(tmp_path / "shipped", engine="onnxruntime", store=store)
    assert not abandoned.exists() and not list(tmp_path.glob(".*"))

    wide, expected = np.zeros((16, 32, 3), np.uint8), np.zeros((16, 32))
    wide[..., 0], wide[4:8, :16, 1], expected[4:8, :16] = 100, 255, 1
    expected[:, :8] = expected[:, 24:] = 255  # cropped away
    Image.fromarray(wide).save(tmp_path / "wide.png")
    (answer,) = predictions(folder, tmp_path / "wide.png")
    assert np.array_equal(answer["mask"], expected)
    assert answer["mean"] == answer["output['mean']"]
    subprocess.run([sys.executable, "-B", "-c", USES], cwd=folder, check=True)


def test_one_u_net_gives_eagers_binary_masks_at_any_size(race, store, cli, tmp_path):
    generator, model, expected = np.random.default_rng(0), UNet(), []
    for name in ("images", "masks"):
        (tmp_path / "set" / name).mkdir(parents=True)
    for index, size in enumerate([(64, 64), (96, 128), (64, 80)]):
        image = generator.choice(np.array([0, 60, 200, 255], np.uint8), (*size, 3))
        expected.append(model(torch.tensor(image).permute(2, 0, 1)[None] / 255)[0, 0].detach() > 0)
        Image.fromarray(image).save(tmp_path / f"set/images/{index}.png")
        Image.fromarray(expected[-1].numpy()).convert("L").save(tmp_path / f"set/masks/{index}.png")
    options = {"data": tmp_path / "set", "input_shape": "1,3,64,64", "dynamic": "height,width"}
    rows = race(f"{inspect.getfile(UNet)}:UNet", **options)
    assert {(row["status"], row["score"]) for row in rows.values()} == {("ok", 1)}
    assert rows["eager"]["dynamic"] == "height=16..256 in steps of 4,width=16..256 in steps of 4"
    shipped = load_shipped(ship(cli, store, "openvino"))
    found = shipped.predict(sorted((tmp_path / "set/images").iterdir()))
    assert all(np.array_equal(a["mask"], b) for a, b in zip(found, expected, strict=True))
    assert np.shape(shipped.predict([Image.new("RGB", (301, 33))])[0]["mask"]) == (33, 301)
    with pytest.raises(ValueError, match="multiple of 4"):
        shipped.answer(np.zeros((1, 3, 65, 64), "f"))
