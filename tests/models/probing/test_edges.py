import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from modelrace.models.examples import from_shapes
from modelrace.models.probing.edges import Edges, Input
from modelrace.models.probing.likeness import RealTraits
from modelrace.models.probing.usage import Risk, Role, Use
from modelrace.spec.input_shapes import InputShape

TABLE = torch.randn(50, 6)


class Applies(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x, n):
        return self.function(x, n)


def uses_of(function):
    shapes = [InputShape.parse(text) for text in ("1,6", "1,6:int64")]
    return from_shapes(Applies(function), shapes, None).uses


@pytest.mark.parametrize(
    ("function", "role", "highest"),
    [
        (lambda x, n: TABLE[n], Role.INDEX, 49),
        (lambda x, n: nn.functional.embedding(n.flip(1).clone(), TABLE), Role.INDEX, 49),
        (lambda x, n: TABLE[n + 10], Role.INDEX, 39),
        (lambda x, n: TABLE[n % 50], Role.NUMBER, 1),
        (lambda x, n: x * n, Role.MASK, 1),
        (lambda x, n: x.masked_fill(n == 0, -1), Role.MASK, 1),
        (lambda x, n: x * (torch.arange(6) < n[:, :1]), Role.LENGTH, 6),
        (lambda x, n: x + n // 1000, Role.NUMBER, 1),
        (lambda x, n: x, Role.UNUSED, 1),
    ],
)
def test_an_integers_role_follows_from_its_use(function, role, highest):
    use = uses_of(function)[1]
    assert (use.role, use.highest) == (role, highest)


def test_risky_operators_and_thresholds_are_traced_to_their_input():
    floats, integers = uses_of(lambda x, n: (x * 2).exp().log() + (x > 3) + n % 24)
    assert (floats.risks, floats.thresholds) == ({Risk.POLE}, {3})
    assert (integers.risks, integers.thresholds) == ({Risk.STEP}, {24})


def edges_of(values, use, bounds=None):
    return Edges([Input("x", values, use, bounds)], tokenised=False)


@given(
    st.lists(st.integers(1, 6), max_size=5),
    st.sampled_from(["float32", "int64", "int32", "uint8", "bool"]),
    st.sampled_from(Role),
    st.sampled_from([None, (1, 1), (0, 1)]),
)
def test_edge_cases_keep_the_shape_the_type_and_the_range_and_repeat(shape, dtype, role, bounds):
    values, use = np.ones(shape, dtype), Use(role, 9, 0, {2.0}, set(Risk))
    found, again = (list(edges_of(values, use, bounds)) for _ in range(2))
    for edge, repeat in zip(found, again, strict=True):
        (array,) = edge.inputs
        assert (array.shape, array.dtype) == (values.shape, values.dtype)
        assert not bounds or bounds[0] <= array.min() <= array.max() <= bounds[1]
        assert np.array_equal(array, repeat.inputs[0])
    assert values.all()


def test_a_mask_is_padded_on_either_side_wholly_and_to_one():
    rows = {str(e.inputs[0][0]) for e in edges_of(np.ones((1, 6), np.int64), Use(Role.MASK))}
    assert rows >= {"[0 0 1 1 1 1]", "[1 1 1 1 0 0]", "[0 0 0 0 0 0]", "[1 0 0 0 0 0]"}


def test_a_short_text_is_tried_and_is_like_any_text_padded_on_its_side():
    use, places = Use(Role.MASK), np.arange(128)[None]
    traits = RealTraits([use])
    traits.add([(places < 100).astype(np.int64)])
    edges = edges_of(np.ones((1, 128), np.int64), use)
    assert 4 in {edge.inputs[0].sum() for edge in edges if traits.include(edge.inputs)}


def test_a_number_that_sets_a_size_stays_small():
    def largest(risks):
        edges = edges_of(np.ones((1, 4), np.int64), Use(Role.NUMBER, risks=risks))
        return max(edge.inputs[0].max() for edge in edges)

    assert largest(set()) > 2**32
    assert largest({Risk.SIZE}) <= 100


def test_a_probe_is_like_real_inputs_only_if_they_have_each_of_its_traits():
    real = np.random.default_rng(0).standard_normal((1, 5, 4))
    silent, traits = real * (np.arange(5) != 2)[:, None], RealTraits([Use(Role.NUMBER)])
    traits.add([real])
    assert traits.include([-real])
    assert not traits.include([real * 1e3])
    assert not traits.include([silent])
    traits.add([np.roll(silent, 1, 1)])
    assert traits.include([silent])


@pytest.mark.parametrize("step", [1000, 3_600_000, 86_400_000])
def test_one_timestamp_is_enough_to_show_a_division_done_in_float32(step):
    edges = edges_of(np.ones(1, np.int64), Use(Role.NUMBER, 1, 0, {float(step)}, {Risk.STEP}))
    stamps = np.concatenate([edge.inputs[0] for edge in edges])
    assert (stamps.astype(np.float32).astype(np.int64) // step != stamps // step).any()
