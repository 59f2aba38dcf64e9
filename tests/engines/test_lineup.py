import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace import BadInput
from modelrace.engines import lineup, registry
from modelrace.spec.settings import PRECISIONS, is_device
from modelrace.suite.load import load_suite

DEVICES = ["cpu", "cuda", "cuda:1", "xpu", "mps", "gpu", "npu"]


def names(**options):
    return [setting.name for setting in load_suite("builtin:tcn", options).contestants()]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"engines": "openvino", "precision": "FP16"}, "eager eager-fp16 openvino-fp16"),
        ({"engines": "openvino", "device": "cpu,GPU.1"}, "eager openvino openvino@gpu:1"),
        ({"engines": "openvino", "device": "npu"}, "eager openvino-fp16@npu"),
        ({"engines": "executorch", "device": "cuda"}, "eager@cuda eager executorch@cuda"),
        ({"engines": "ipex+optimize"}, "eager ipex+optimize eager[ipex]"),
        (
            {"engines": "ipex"},
            "eager ipex+optimize ipex+compile-ipex ipex+compile-inductor eager[ipex]",
        ),
        (
            {"engines": "ipex-llm,openvino"},
            "eager ipex-llm-int4 ipex-llm-int8 openvino eager[ipex-llm]",
        ),
        (
            {"engines": "ipex-llm,openvino", "precision": "fp32,int4"},
            "eager ipex-llm-int4 openvino openvino-int4 eager[ipex-llm]",
        ),
    ],
)
def test_who_races(options, expected):
    assert names(**options) == expected.split()


def some(values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=3, unique=True)


@given(some(registry.names()), some(DEVICES), some(PRECISIONS))
def test_nothing_that_was_asked_for_goes_without_a_row(engines, devices, precisions):
    settings = lineup.line_up(engines, devices, precisions)
    parts = {part for s in settings for part in (s.engine, s.device, s.precision)}
    assert parts >= {*itertools.chain(engines, devices, precisions)}
    assert (settings[0].engine, settings[0].precision) == ("eager", "fp32")
    assert len({setting.name for setting in settings}) == len(settings)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"device": "cdua"}, "Did you mean 'cuda'"),
        ({"device": "cpu:1"}, "Unknown device"),
        ({"device": "cuda,"}, "device"),
        ({"precision": "fp61"}, "Did you mean"),
        ({"engines": "ipex+optimise"}, "Did you mean 'ipex\\+optimize'"),
        ({"engines": "eager+"}, "Unknown engine"),
        ({"tolerances": {"fp8": 1}}, "Unknown key"),
        ({"new_tokens": 4}, "hf: text generator"),
    ],
)
def test_a_wrong_choice_is_named(options, words):
    with pytest.raises(BadInput, match=words):
        names(**options)


def test_each_precision_has_its_own_tolerance():
    suite = load_suite("builtin:tcn", {"tolerance": 1e-3}, ["tolerances.bf16=0.2"])
    assert [suite.tolerance_of(p) for p in ("fp32", "bf16", "fp16")] == [1e-3, 0.2, 0.01]


def test_a_device_without_a_number_is_the_first():
    assert is_device("gpu", "GPU.0") and is_device("cuda:0", "cuda") and is_device("gpu:1", "GPU.1")
    assert not (
        is_device("cuda", "cuda:10") or is_device("cuda:1", "cuda") or is_device("gpu", "cpu")
    )
