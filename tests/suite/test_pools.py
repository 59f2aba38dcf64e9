import pytest

from modelrace.fleet.registration import definitions
from modelrace.suite import pools
from modelrace.suite.load import load_suite


def lined_up(pool, **options):
    suite = load_suite("builtin:tcn", {"engines": "openvino", **options}).on_pool(pool)
    return {setting.name for setting in suite.contestants()}


def test_each_pool_races_on_its_own_devices():
    assert lined_up("cpu") == lined_up("pi5") == {"eager", "openvino"}
    assert "eager@cuda" in lined_up("gpu") and "openvino" not in lined_up("gpu")
    intel = {"openvino", "openvino@gpu", "openvino-fp16@npu", "ipex+optimize", "eager[ipex]"}
    assert intel <= lined_up("intel")


@pytest.mark.parametrize(
    ("pool", "devices"), [("cpu", ["cpu"]), ("gpu", ["cuda:1"]), ("mac", ["cuda:1", "mps"])]
)
def test_a_device_that_is_asked_for_narrows_only_the_pools_that_have_it(pool, devices):
    assert load_suite("builtin:tcn", {"device": "cuda:1,mps"}).on_pool(pool).device == devices


def test_a_variant_that_is_asked_for_isnt_widened():
    assert "ipex+compile-ipex" not in lined_up("intel", engines="ipex+optimize")


def test_every_pool_has_a_deployment_and_the_sample_suite_loads():
    assert {each["work_pool"]["name"] for each in definitions().values()} == set(pools.defined())
    assert load_suite(pools.DEFINITIONS / "nightly.yaml", {}).cases()
