"""Warm-up, and bursts of concurrent requests."""

import itertools
import time

from modelrace.runner import timing
from modelrace.runner.burst import Burst


def test_warm_up_lasts_until_calls_stop_getting_faster(monkeypatch):
    now = 0
    costs_ms = itertools.chain([160, 160, 80, 80, 40, 40], itertools.repeat(20))

    def call():
        nonlocal now
        now += next(costs_ms) * 10**6

    monkeypatch.setattr(timing.time, "perf_counter_ns", lambda: now)
    assert timing.warm_up(call, None) == [160, 160, 80, 80, 40, 40, *[20] * 6]
    costs_ms = itertools.chain([900, 500, 210], itertools.repeat(200))
    assert timing.warm_up(call, None, pilot_ms=200) == [900, 500, 210]
    assert len(timing.warm_up(call, 3)) == 3
    assert timing.warm_up(call, 0) == []


def test_a_burst_has_its_lanes_in_flight_together():
    flying, most = [], []

    def request():
        flying.append(1)
        time.sleep(0.02)
        most.append(len(flying))
        flying.pop()

    burst = Burst([request] * 3)
    burst()
    assert (max(most), len(burst.request_ms)) == (3, 12)
