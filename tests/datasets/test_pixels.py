import numpy as np
import pytest
from PIL import Image

from modelrace.datasets.pixels import decode_image, in_8_bits

GREYS = np.array([[0, 10, 128, 255]])


@pytest.mark.parametrize("suffix", ["png", "pgm", "tif"])
def test_16_bits_are_scaled_by_their_range(tmp_path, suffix):
    Image.fromarray((GREYS * 257).astype(np.uint16)).save(file := tmp_path / f"scan.{suffix}")
    assert np.array_equal(in_8_bits(decode_image(file)), GREYS)


def test_a_pgm_is_scaled_by_the_largest_value_that_it_states(tmp_path):
    pixels = np.rint(GREYS * 4095 / 255).astype(">u2").tobytes()
    (file := tmp_path / "scan.pgm").write_bytes(b"P5 4 1 4095\n" + pixels)
    assert np.array_equal(in_8_bits(decode_image(file)), GREYS)


@pytest.mark.parametrize(("dtype", "factor"), [("i4", 257), ("i4", -1), ("f4", 1 / 255), ("f4", 9)])
def test_pixels_with_no_fixed_range_are_refused_unless_they_are_bytes(tmp_path, dtype, factor):
    Image.fromarray((GREYS * factor).astype(dtype)).save(file := tmp_path / "scan.tif")
    with pytest.raises(ValueError, match="no fixed range"):
        in_8_bits(decode_image(file))
    Image.fromarray(GREYS.astype(dtype)).save(file)
    assert np.array_equal(in_8_bits(decode_image(file)).convert("L"), GREYS)
