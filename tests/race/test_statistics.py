import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace.race.noise import Load
from modelrace.race.records import Turn
from modelrace.race.statistics import SHARED_LAYOUT_SD, latency_of, speedup

QUIET = Load(0.1, 0.1, 0, 0)


def turn(name, process, round_, *latencies):
    return Turn(name, process, round_, latencies, QUIET)


def simulate(seed, true_speedup, processes=4):
    """Each process is steadily a little off, and the host's speed swings between rounds."""
    generator, turns = np.random.default_rng(seed), []
    for process in range(processes):
        speeds = {"a": 1 / true_speedup, "b": 1.0}
        offsets = {name: generator.lognormal(0, 0.03) for name in speeds}
        for round_ in range(5):
            drift = generator.lognormal(0, 0.3)
            for name, latency in speeds.items():
                samples = latency * offsets[name] * drift * generator.lognormal(0, 0.02, 5)
                turns.append(turn(name, process, process * 5 + round_, *samples))
    return turns


def test_the_interval_covers_the_truth_95_times_in_100():
    ratios = [speedup(simulate(seed, 1.5), "a", "b", "b") for seed in range(400)]
    assert 0.92 <= np.mean([r.low <= 1.5 <= r.high for r in ratios]) <= 0.98
    assert np.median([abs(r.value / 1.5 - 1) for r in ratios]) < 0.02


def test_a_worked_example():
    logs = [0.1, 0.2, 0.3, 0.4]
    turns = [turn("a", p, p, 1.0) for p in range(4)]
    turns += [turn("b", p, p, math.exp(log)) for p, log in enumerate(logs)]
    ratio = speedup(turns, "a", "b", "b")
    margin = math.hypot(3.18245 * 0.129099 / 2, 1.96 * SHARED_LAYOUT_SD)
    expected = np.exp([0.25, 0.25 - margin, 0.25 + margin])
    assert (ratio.value, ratio.low, ratio.high) == pytest.approx(expected, rel=1e-5)


@given(st.integers(0, 1000), st.floats(0.1, 10))
def test_swapping_the_contestants_inverts_the_ratio(seed, truth):
    turns = simulate(seed, truth)
    forward, backward = speedup(turns, "a", "b", "b"), speedup(turns, "b", "a", "b")
    assert forward.value * backward.value == pytest.approx(1)
    assert forward.low * backward.high == pytest.approx(1)
    assert forward.includes_one == backward.includes_one


def test_three_processes_give_no_interval():
    assert speedup(simulate(0, 2, processes=3), "a", "b", "b") is None


def test_a_direct_ratio_separates_two_whose_speedups_overlap():
    turns = []
    for process, control in enumerate([10, 14, 8, 12]):
        turns += [turn(n, process, process, ms) for n, ms in [("c", control), ("a", 5), ("b", 5.3)]]
    assert speedup(turns, "a", "c", "c").low < speedup(turns, "b", "c", "c").high
    assert not speedup(turns, "a", "b", "c").includes_one


def test_contestants_from_different_heats_meet_through_the_control():
    turns = []
    for p in range(4):
        turns += [turn("c", p, 2 * p, 10), turn("a", p, 2 * p, 5)]
        turns += [turn("c", p, 2 * p + 1, 30), turn("b", p, 2 * p + 1, 10)]
    assert speedup(turns, "b", "a", "c").value == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("count", "p90", "p99"),
    [(63, False, False), (64, True, False), (661, True, False), (662, True, True)],
)
def test_a_percentile_needs_enough_samples(count, p90, p99):
    latency = latency_of([turn("a", 0, 0, *range(1, count + 1)), turn("b", 0, 0, 1e9)], "a")
    assert (latency.samples, latency.p50_ms) == (count, (count + 1) / 2)
    assert (latency.p90_ms is not None, latency.p99_ms is not None) == (p90, p99)


@given(st.lists(st.floats(0.1, 500), min_size=12, max_size=12), st.floats(0.2, 5))
def test_ratios_pair_by_item_however_unlike_the_items_are(costs_ms, truth):
    turns = []
    for process in range(4):
        items = tuple(range(3 * process, 3 * process + 3))
        own = [costs_ms[item] / truth for item in items]
        own[np.argsort(own)[0]] *= 1e5  # a stall, which would move the turn's median and its mean
        for name, latencies in (("a", own), ("b", [costs_ms[item] for item in items])):
            turns.append(Turn(name, process, process, tuple(latencies), QUIET, items=items))
    assert speedup(turns, "a", "b", "b").value == pytest.approx(truth)
