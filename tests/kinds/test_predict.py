import numpy as np
import pytest

from modelrace.kinds.predict import from_arrays, in_order

ONE = {"inputs": [{"name": "x", "shape": [1, 2]}]}
TWO = {"inputs": [{"name": name, "shape": [1, 2]} for name in ("ids", "mask")]}
A, B = np.zeros((1, 2)), np.ones((1, 2))


@pytest.mark.parametrize(
    "given", [A, [A], {"x": A, "other": B}, {"label": B, "data": A}, {"arr_0": A, "arr_1": B}]
)
def test_an_input_is_found_alone_or_beside_its_label(given):
    assert np.array_equal(in_order(given, ONE), [A])


@pytest.mark.parametrize(
    ("given", "manifest"), [({"a": A, "b": B}, ONE), ({"mask": B, "tokens": A}, TWO), ([A], TWO)]
)
def test_arrays_that_could_be_taken_wrongly_are_refused(given, manifest):
    with pytest.raises(ValueError, match=r"must be called|takes 2 arrays"):
        in_order(given, manifest)


@pytest.mark.parametrize(("name", "content"), [("a.npy", b""), ("a.npz", b"PK\x03\x04cut")])
def test_a_damaged_file_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        from_arrays(ONE)([tmp_path / name])
