import subprocess
import sys

import numpy as np
from PIL import Image

import modelrace
from support import OWN, predictions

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
