import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace.parity.tensors import compare

NAN, INF = np.nan, np.inf


def problem(expected, actual, **options):
    return compare([np.array(expected)], [np.array(actual)], 1e-4, **options).problem


@given(st.integers(-20, 20), st.integers(0, 1000))
def test_the_tolerance_follows_the_outputs_scale(exponent, seed):
    expected = np.random.default_rng(seed).standard_normal(50) * 10.0**exponent
    scale = np.abs(expected).max()
    assert problem(expected, expected + 0.9e-4 * scale) is None
    assert "tolerance" in problem(expected, expected + 1.1e-4 * scale)


def test_max_and_mean_difference_cover_all_outputs():
    parity = compare([np.ones(3), np.ones(1)], [np.array([1, 1.5, 1]), np.array([3.0])], 10)
    assert (parity.max_abs_diff, parity.mean_abs_diff, parity.problem) == (2, 2.5 / 4, None)


def test_a_small_output_is_not_hidden_by_a_large_one():
    expected = [np.array([1e6]), np.array([1e-3])]
    assert "output 1" in compare(expected, [expected[0], np.array([2e-3])], 1e-4).problem


@pytest.mark.parametrize("mask", [-1e4, -1e9, np.finfo(np.float32).min])
def test_a_masks_filler_does_not_excuse_errors_beside_it(mask):
    assert "tolerance" in problem([mask, mask, 2.0, 0.5], [mask, mask, 2.0, 0.501])
    assert problem([mask, mask, 2.0, 0.5], [mask * (1 - 1e-7), mask, 2.0, 0.5001]) is None
    assert problem([1.0, 1e-9], [1.0, 2e-9]) is None, "a confident softmax holds no filler"


def test_a_value_that_lands_near_zero_is_held_to_its_typical_scale():
    assert problem([1e-6], [1.1e-6]) is not None
    assert problem([1e-6], [1.1e-6], typical_scales=[1.0]) is None


@pytest.mark.parametrize(
    ("expected", "actual", "words"),
    [
        ([1.0, 2.0], [1.0, NAN], "NaN where eager has none"),
        ([1.0, INF], [1.0, NAN], "NaN where eager has none"),
        ([1.0, NAN], [1.0, 0.0], "other places"),
        ([1.0, 2.0], [1.0, INF], "other places"),
        ([1.0, -INF], [1.0, INF], "other places"),
        ([1.0, INF], [2.0, INF], "tolerance"),
        ([0.0], [1e-30], "tolerance"),
        ([1.0, 1.0], [[1.0, 1.0]], "shape"),
        ([10**9, 1], [10**9, 2], "1 of 2 values"),
        ([True, False], [True, True], "1 of 2 values"),
        ([1 + 1j], [1 - 1j], "tolerance"),
    ],
)
def test_wrong_answers_are_named(expected, actual, words):
    assert words in problem(expected, actual)


def test_nan_and_infinity_in_eagers_places_pass():
    assert problem([1.0, NAN, -INF], [1.0, NAN, -INF]) is None


def test_a_missing_output_fails():
    assert "1 outputs" in compare([np.ones(1), np.ones(1)], [np.ones(1)], 1e-4).problem
