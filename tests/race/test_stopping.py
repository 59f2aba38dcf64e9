import numpy as np
import pytest

from modelrace import Suite
from modelrace.pipeline.benchmark import Raced
from modelrace.pipeline.ranking import ranking
from modelrace.pipeline.records import Entry
from modelrace.race import stopping
from modelrace.race.noise import Load
from modelrace.race.plan import Plan
from modelrace.race.records import RaceRecord, Turn
from modelrace.race.statistics import LEVEL_WITH_STOPPING, SHARED_LAYOUT_SD, speedup
from modelrace.spec.settings import Setting
from modelrace.store.result_row import ResultRow
from support import ZOO, row

PLAN = Plan(5.0, adaptive=True)
QUIET = Load(0.1, 0.1, 0, 0)


def simulate(seed, spread, unranked=(), **latencies_ms):
    """The turns of a race under the rule, and each contestant's number of processes."""
    generator, turns, racing = np.random.default_rng(seed), [], list(latencies_ms)
    layout = {name: generator.lognormal(0, SHARED_LAYOUT_SD / 2**0.5) for name in racing}
    for process in range(PLAN.most_processes):
        for name in racing:
            ms = latencies_ms[name] * layout[name] * generator.lognormal(0, spread / 2**0.5)
            turns.append(Turn(name, process, process, (ms,), QUIET))
        racing = sorted(stopping.going_on(turns, racing, "eager", process + 1, PLAN, unranked))
        if not racing:
            break
    return turns, {name: sum(t.contestant == name for t in turns) for name in latencies_ms}


@pytest.mark.parametrize(("truth", "spread"), [(1, 0.01), (1.02, 0.02), (1.1, 0.08), (2, 0.15)])
def test_the_interval_covers_the_truth_wherever_the_race_stops(truth, spread):
    races = (simulate(seed, spread, eager=truth, a=1)[0] for seed in range(600))
    ratios = [speedup(turns, "a", "eager", "eager", LEVEL_WITH_STOPPING) for turns in races]
    assert np.mean([r.low <= truth <= r.high for r in ratios]) >= 0.94


def test_a_plain_ranking_stops_at_four_processes():
    assert simulate(0, 0.02, eager=10, a=5, b=2)[1] == {"eager": 4, "a": 4, "b": 4}


def test_a_plain_winner_races_on_only_while_its_speed_up_is_vague():
    def processes(spread):
        return np.median([simulate(seed, spread, eager=3, a=1)[1]["a"] for seed in range(50)])

    assert processes(0.07) == 4
    assert processes(0.25) >= 8


def test_a_close_contest_goes_on_and_longest_for_the_lead():
    _, processes = simulate(0, 0.09, eager=100, a=10, b=10, c=50, d=50, e=300)
    assert processes == {"eager": 12, "a": 12, "b": 12, "c": 6, "d": 6, "e": 4}


def test_a_tie_that_more_processes_would_not_part_ends_early():
    counts = [simulate(seed, 0.025, eager=16, a=10, b=10.1)[1]["a"] for seed in range(200)]
    assert np.median(counts) <= 6


@pytest.mark.parametrize("spread", [0.01, 0.025])
def test_five_percent_more_work_still_loses(spread):
    races = (simulate(seed, spread, eager=1.05, a=1)[0] for seed in range(400))
    ratios = [speedup(turns, "a", "eager", "eager", LEVEL_WITH_STOPPING) for turns in races]
    assert np.mean([ratio.low > 1 for ratio in ratios]) >= 0.97


def test_one_that_cant_be_ranked_takes_no_time_from_the_contest_for_the_lead():
    _, processes = simulate(0, 0.09, ["int8"], eager=100, a=10, b=10, int8=2)
    assert (processes["a"], processes["b"]) == (12, 12)


def test_the_winner_is_the_faster_head_to_head_though_eager_changed_after_the_other_left():
    latencies_ms = [{"eager": 20, "a": 10.4, "b": 10}] * 4 + [{"eager": 15, "b": 10}] * 4
    turns = [
        Turn(name, process, process, (ms,), QUIET)
        for process, each in enumerate(latencies_ms)
        for name, ms in each.items()
    ]
    entries = [Entry(name, Setting(name), None, None) for name in latencies_ms[0]]
    raced = Raced(entries, 1, RaceRecord(turns, adaptive=True), None, None)
    assert raced.speedup("a").value > raced.speedup("b").value
    rows = {each.name: ResultRow(**row(each.name)) for each in entries}
    assert [*ranking(raced, rows, Suite(target="builtin:tcn"))] == ["b", "a", "eager"]


def test_a_race_without_its_control_ends():
    turns = [Turn("a", process, process, (1.0,), QUIET) for process in range(4)]
    assert stopping.going_on(turns, ["a"], "eager", 4, PLAN) == set()


def test_turns_are_stretched_for_a_percentile_that_the_whole_budget_would_fill():
    calls = {"p99": 90, "p90": 10, "neither": 4, "ample": 1000}
    turns = [Turn(name, 0, 0, (625 / n,) * n, QUIET) for name, n in calls.items()]
    stretches = stopping.stretches(turns, 1, PLAN)
    assert stretches == {"p99": (191, 191 / 90), "p90": (18, 1.8)}


def test_a_real_race_stops_early_with_its_percentiles_filled(race):
    """At 6 ms a call, 5 s give over 662 samples and half of that doesn't."""
    own = race(f"{ZOO}:Sleeps", input_shape="2,4", engines="eager", runs=None)["eager"]
    assert own["processes"] == 4
    assert own["latency_p99_ms"] or own["latency_mean_ms"] > 5000 / 662
    assert own["samples"] * own["latency_mean_ms"] < 5000
