import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from modelrace.datasets.samples import Picture
from modelrace.kinds.image_classification.predict import preprocess_image
from modelrace.kinds.image_classification.preprocess import ImagePreprocessor, steps_of_processor
from modelrace.models.sources import timm_models, torchvision_models
from modelrace.spec.images import ImageSteps

sides = st.integers(9, 90)


def photo(height, width):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


@pytest.mark.parametrize("mode", ["center", "squash", "border"])
@pytest.mark.parametrize("size", [(16, 16), (12, 20)])
@settings(max_examples=25)
@given(sides, sides)
def test_steps_give_timms_very_pixels(mode, size, height, width):
    import timm.data

    config = {"input_size": (3, *size), "crop_pct": 0.9, "crop_mode": mode}
    config |= {"interpolation": "bicubic", "mean": (0.4, 0.5, 0.6), "std": (0.2, 0.3, 0.4)}
    steps = timm_models.timm_steps(type("Model", (), {"pretrained_cfg": config}))
    image = photo(height, width)
    assert np.array_equal(
        preprocess_image(image, steps), timm.data.create_transform(**config)(image)
    )


@settings(max_examples=15)
@given(sides, sides)
def test_steps_give_torchvisions_very_pixels(height, width):
    from torchvision.models import ResNet50_Weights

    preset, image = ResNet50_Weights.DEFAULT.transforms(), photo(height, width)
    assert np.array_equal(
        preprocess_image(image, torchvision_models._torchvision_steps(preset)), preset(image)
    )


def test_grey_alpha_palette_deep_and_turned_images_read_as_the_plain_one(tmp_path):
    grey = photo(6, 4).convert("L")
    turned = Image.Exif()
    turned[0x0112] = 6
    saved = [(grey.convert(mode), {}) for mode in ("L", "LA", "RGBA", "P")]
    saved.append((Image.fromarray(np.asarray(grey).astype(np.uint16) * 257), {}))
    saved.append((grey.transpose(Image.Transpose.ROTATE_90), {"exif": turned}))
    steps = ImageSteps((6, 4), (6, 4))
    for image, options in saved:
        image.save(tmp_path / "image.png", **options)
        read = Picture(tmp_path / "image.png").open("")
        assert np.array_equal(
            preprocess_image(read, steps), preprocess_image(grey.convert("RGB"), steps)
        ), image.mode


def test_another_shape_keeps_the_share_that_is_cropped_and_changes_win():
    steps = ImageSteps((224, 224), (256, 256), "cover", mean=(0.5,))
    assert steps.adapted((1, 3, 112, 112), {}).resize == (128, 128)
    changed = steps.adapted(None, {"resize": [230, 240], "mean": [0, 0, 1]})
    assert (changed.fit, changed.resize, changed.mean) == ("stretch", (230, 240), (0, 0, 1))


def test_a_mask_is_cropped_with_its_image_and_never_blended():
    mask = np.array([[7, 1, 2, 7], [7, 1, 2, 7]], np.uint8)
    steps = ImagePreprocessor({"image": dataclasses.asdict(ImageSteps((4, 4), (4, 4), "cover"))})
    assert steps.fit_mask(mask).tolist() == [[1, 1, 2, 2]] * 4


@pytest.mark.parametrize("kind", ["ConvNext", "ViT", "Bit"])
def test_an_image_processor_keeps_its_crop_when_a_suite_changes_it(kind):
    import transformers

    processor = getattr(transformers, f"{kind}ImageProcessor")()
    if kind == "ConvNext":
        processor = type(processor)(size={"shortest_edge": 224})
    pixels = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)
    image = Image.fromarray(pixels).resize((450, 300), Image.Resampling.BILINEAR)
    theirs = np.asarray(processor(image)["pixel_values"][0])
    assert np.abs(preprocess_image(image, steps_of_processor(processor)) - theirs).mean() < 0.01
