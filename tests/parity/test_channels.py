import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace.parity.channels import usual_shares
from modelrace.parity.features import cosine
from modelrace.parity.tensors import Leeway, Rules, compare

BY_CHANNEL = Rules(channels=[{}])


@given(st.integers(0, 2), st.integers(0, 7), st.integers(-12, -3), st.integers(0, 1000))
def test_a_small_channel_is_judged_on_its_own_scale_on_any_axis(axis, channel, exponent, seed):
    expected = np.random.default_rng(seed).standard_normal((8, 8, 8))
    np.moveaxis(expected, axis, 0)[channel] *= 10.0**exponent
    actual = expected.copy()
    np.moveaxis(actual, axis, 0)[channel] *= 1.01
    assert compare([expected], [actual], 1e-4).problem is None
    assert "that channel's scale" in compare([expected], [actual], 1e-4, rules=BY_CHANNEL).problem
    assert compare([expected], [expected * (1 + 9e-5)], 1e-4, rules=BY_CHANNEL).problem is None


def test_a_single_value_is_held_to_what_its_channel_usually_holds():
    usual = [np.array([[100.0, 0.01, 100.0]]) * factor for factor in (1, -2, 3)]
    rules, expected = Rules(channels=[usual_shares(usual)]), np.array([[100, 0.01, 1e-7]])
    assert compare([expected], [np.add(expected, [0, 0, 1e-3])], 1e-4, rules=rules).problem is None
    assert (
        "[0, 1]" in compare([expected], [np.add(expected, [0, 1e-3, 0])], 1e-4, rules=rules).problem
    )


def test_a_mismatch_names_the_output_the_place_both_values_and_the_input():
    expected, actual = np.array([[1.0, 2], [3, 4]]), np.array([[1.0, 2], [3.5, 4]])
    parity = compare([expected], [actual], 1e-4, (), " on silence", names=["output['boxes']"])
    assert parity.problem == (
        "output 0 (['boxes']) is off by 0.5, which is 0.12 of its scale (tolerance 0.0001): "
        "at [1, 0] it is 3.5 where eager has 3 on silence"
    )


def test_rounding_never_excuses_more_than_the_tolerance_of_a_channel_that_means_something():
    expected, no = np.ones(9), np.asarray(False)
    rules = Rules(leeway=[Leeway(np.asarray(1.0), no, no)])
    assert compare([expected], [expected + 1e-3], 1e-4, rules=rules).problem


def test_integers_that_float64_cannot_tell_apart_still_differ():
    assert compare([np.array([2**60])], [np.array([2**60 + 1])], 1e-4).problem


def test_cosine_leaves_out_padded_tokens():
    eager, mask = np.random.default_rng(0).standard_normal((1, 4, 16)), np.array([[1, 1, 0, 0]])
    own = eager * np.array([3, 3, -3, -3])[:, None]
    assert cosine(own, eager, [mask]) == pytest.approx(1)
    assert cosine(own, eager) < 0.5
    assert cosine(own * np.nan, eager, [mask]) == 0
