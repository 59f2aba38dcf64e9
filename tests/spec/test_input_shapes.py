import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace import BadInput
from modelrace.spec.input_shapes import LIMITS, InputShape


@st.composite
def shapes(draw):
    dtype = draw(st.sampled_from(sorted(LIMITS)))
    values = st.floats(*LIMITS[dtype]) if dtype == "float32" else st.integers(*LIMITS[dtype])
    values = values.filter(lambda value: value == 0 or abs(value) > 1e-38)
    bounds = draw(st.none() | st.tuples(values, values).map(sorted).map(tuple))
    sizes = tuple(draw(st.lists(st.integers(1, 999), min_size=1, max_size=5)))
    return InputShape(sizes, draw(st.sampled_from([None, "x", "input_ids"])), dtype, bounds)


@given(shapes())
def test_a_printed_shape_reads_back(shape):
    assert InputShape.parse(str(shape)) == shape


@given(st.text("01,x:.-e=inf ", max_size=16))
def test_any_text_is_a_shape_or_bad_input(text):
    try:
        shape = InputShape.parse(text)
    except BadInput as error:
        assert str(error)
    else:
        assert min(shape.sizes) >= 1
        assert shape.values is None or shape.values[0] <= shape.values[1]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1,4:-1..1", (-1.0, 1.0)),
        ("1,4:float32:1e-3 .. .5", (0.001, 0.5)),
        ("mask=1,4:bool:1..1", (1, 1)),
        ("1:uint8:0..999", (0, 255)),
        ("1:int64:0..9007199254740993", (0, 2**53 + 1)),
    ],
)
def test_every_type_takes_a_range(text, values):
    assert InputShape.parse(text).values == values


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1:float32:1..0", "starts low"),
        ("1:float32:0..inf", "finite"),
        ("1:int64:0.5..2", "whole numbers"),
        ("1:uint8:300..400", "holds no value"),
    ],
)
def test_a_bad_range_names_its_fault(text, words):
    with pytest.raises(BadInput, match=words):
        InputShape.parse(text)
