"""The projection's methods, on the published latencies and on devices whose law we know."""

import dataclasses
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modelrace.edge import evidence
from modelrace.edge.cost_model import Group
from modelrace.edge.evidence import Observation
from modelrace.edge.hardware import Device, read_devices
from modelrace.edge.methods import Methods
from modelrace.edge.projection import Question, project
from modelrace.edge.subjects import Subject
from modelrace.spec.workload import Workload
from support import ROOT

DEVICES = read_devices()
PUBLISHED = evidence.published(DEVICES)
METHODS = Methods(PUBLISHED)
WORK = {model: work for (model, size), (_, work) in evidence.architectures().items()}
PI = Group(DEVICES["raspberry-pi-5"], "fp16", "ncnn-cpu")


def width(estimate):
    return estimate.high_ms / estimate.low_ms


def test_leaving_a_model_out_meets_the_targets():
    script = ROOT / "benchmarks/projection_error.py"
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.returncode == 0 and "60 rows" in done.stdout, done.stdout + done.stderr


def test_a_few_measurements_teach_it_a_device_that_defies_its_specifications():
    board = Device(device="board", unit="cpu", fp32_tflops=0.5, bandwidth_gb_s=50)

    def law_ms(work):
        return 1 + work.macs / 2e7

    seen = ("mobilenet_v2", "resnet18", "vgg16", "vit-b16")
    own = [Observation(m, board, "fp32", "own", WORK[m], law_ms(WORK[m])) for m in seen]
    truth_ms = law_ms(unseen := WORK["resnet50_v2"])
    found = Methods([*PUBLISHED, *own]).calibrated(Group(board, "fp32", "own"), unseen)
    assert found.low_ms < truth_ms < found.high_ms and width(found) < 2.5
    assert METHODS.roofline(board, "fp32", unseen).latency_ms < truth_ms / 2


def test_one_wrong_measurement_does_not_carry_its_group():
    wrong = Observation("typo", PI.device, PI.precision, PI.runtime, WORK["resnet18"], 3000)
    before, after = (
        methods.calibrated(PI, WORK["resnet50_v2"]).latency_ms
        for methods in (METHODS, Methods([*PUBLISHED, wrong]))
    )
    assert after == pytest.approx(before, rel=0.15)


@pytest.mark.parametrize(
    "change",
    [{"batch_size": 8}, {"uncounted": True}, {"other_macs": 10**12, "layers": 10**4}],
    ids=str,
)
def test_an_unlike_model_gets_a_wider_range_and_a_note(change):
    usual = METHODS.calibrated(PI, WORK["resnet18"])
    odd = METHODS.calibrated(PI, dataclasses.replace(WORK["resnet18"], **change))
    assert width(odd) > 1.3 * width(usual)
    assert "unlike" in odd.notes[0] and not usual.notes


def test_the_users_own_measurements_are_believed():
    def with_own(latency_ms):
        where = (PI.device, PI.precision, PI.runtime)
        own = Observation("ours", *where, WORK["resnet18"], latency_ms, file="own.csv")
        return Methods([*PUBLISHED, own])

    assert with_own(500).measured(PI, "any", WORK["resnet18"]).latency_ms == 500
    alike = [with_own(ms).calibrated(PI, WORK["inception_v1"]).latency_ms for ms in (20, 100, 500)]
    assert alike == sorted(alike) and alike[2] > 3 * alike[0]


def test_no_range_is_faster_than_the_weights_can_be_read():
    work = Workload(matmul_macs=10**10, weights=10**8, weights_read=10**10, layers=4000)
    assert METHODS.calibrated(PI, work).low_ms >= 2e10 / 17e6


def test_a_device_that_only_borrows_has_a_wider_range():
    own, borrowed = (
        METHODS.calibrated(Group(DEVICES[name], "int8", "hailort"), WORK["resnet50_v2"])
        for name in ("hailo-8", "hailo-8l")
    )
    assert width(borrowed) > width(own) and "borrowed from hailo-8" in borrowed.notes[-1]


def test_the_roofline_never_promises_more_than_the_peak():
    work = WORK["vgg16"]
    found = METHODS.roofline(DEVICES["intel-n150"], "fp32", work)
    assert found.low_ms >= 2 * work.macs / 0.18e9 and width(found) > 5


counts = st.integers(0, 13).flatmap(lambda digits: st.integers(0, 10**digits))
sizes = [field.name for field in dataclasses.fields(Workload)][1:-1]


@settings(max_examples=25)
@given(st.builds(Workload, **dict.fromkeys(sizes, counts)))
def test_any_workload_gets_an_ordered_finite_range_or_a_reason(work):
    for row in project(Subject("any", "[]", work), Question(list(DEVICES.values())), METHODS):
        ends = [row[f"latency_{end}ms"] for end in ("low_", "", "high_")]
        if row["method"]:
            assert 0 < ends[0] <= ends[1] < ends[2] < math.inf
        else:
            assert ends == [None] * 3 and row["note"]


def test_ten_times_the_work_is_slower_in_every_measured_group():
    small = WORK["resnet18"]
    large = dataclasses.replace(small, **{name: 10 * getattr(small, name) for name in sizes})
    for group in {Group(each.device, each.precision, each.runtime) for each in PUBLISHED}:
        ratio = np.divide(*(METHODS.calibrated(group, w).latency_ms for w in (large, small)))
        assert ratio > 3, group
