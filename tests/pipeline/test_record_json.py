import json
import math
from pathlib import Path

import numpy as np
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace.errors import BadInput
from modelrace.pipeline.record_json import from_json, to_json
from modelrace.spec.calls import Call, Slot, to_template
from modelrace.spec.cases import Case
from modelrace.spec.parity import Parity
from modelrace.spec.settings import Setting
from modelrace.spec.targets import Target
from modelrace.store.layout import Store

HERE, THERE = Path("/here/store"), Path("/there")
KEYS = st.integers() | st.text() | st.tuples(st.integers(), st.text())
PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
ARGUMENTS = st.recursive(
    PLAIN | st.just(Slot(0)),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


def sent(record):
    return from_json(type(record), json.loads(json.dumps(to_json(record, HERE))), THERE)


@given(ARGUMENTS)
def test_a_models_arguments_arrive_as_they_were_sent(value):
    call = sent(Call((to_template(value),), {"again": to_template(value)}, ("x",), ((0,),)))
    assert repr(call.filled([Slot(0)])) == repr(((value,), {"again": value}))


@given(st.text(), st.lists(st.tuples(st.text(), st.booleans() | st.integers() | st.text())))
def test_a_setting_arrives_as_it_was_sent(engine, tuned):
    setting = Setting(engine, tuned=tuple(tuned))
    assert repr(sent(setting)) == repr(setting)


def test_only_paths_into_the_store_move():
    outside = Path("/here/store2/a")
    case = Case(
        "net", Target("file", "Net", HERE / "a"), weights=outside, metric=f"{HERE}/net.py:f"
    )
    case = sent(case)
    assert (case.target.file, case.weights, case.metric) == (
        THERE / "a",
        outside,
        "/there/net.py:f",
    )


def test_infinity_and_numpy_numbers_arrive():
    assert sent(Parity(math.inf, np.float32(0.5), values=np.int64(3))) == Parity(
        math.inf, 0.5, values=3
    )


@pytest.mark.parametrize("name", ["os:system", "modelrace.api.racing:run", "pathlib:Path"])
def test_json_can_make_nothing_but_the_record_that_is_asked_for(name):
    with pytest.raises(pydantic.ValidationError):
        from_json(Setting, [name, {}], THERE)


def test_an_object_of_the_users_own_is_named():
    with pytest.raises(BadInput, match=r"another host.*object"):
        to_json(Call((object(),), {}, (), ()), HERE)


@pytest.mark.parametrize("text", ["/mnt/here/store/a", "see /here/store/a", "in <the store>/a"])
def test_a_text_that_only_holds_the_stores_root_stays_as_it_is(text):
    assert sent(Case("net", Target("hf", "a"), prompt=text)).prompt == text
    assert Store(HERE, "s3://bucket").uri(text) == text
