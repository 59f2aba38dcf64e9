import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelrace.race import search
from modelrace.race.noise import Load
from modelrace.race.records import Turn
from modelrace.race.statistics import latency_of, speedup

QUIET = Load(0.1, 0.1, 0, 0)


def test_candidates_are_departures_from_the_defaults():
    found = search.candidates({"threads": [2, 1], "pinning": [True, False]})
    assert found == [
        (),
        (("pinning", False),),
        (("threads", 1),),
        (("threads", 1), ("pinning", False)),
    ]


def test_times_are_paired_by_round_so_drift_cancels():
    turns = [
        Turn(name, 0, number, (ms * drift,), QUIET)
        for number, drift in enumerate([1, 9, 3])
        for name, ms in [("default", 2), ("a", 1)]
    ]
    assert search.relative_times(turns, "default") == pytest.approx({"default": 1, "a": 0.5})


def test_clear_losers_go_first_and_a_sliver_of_a_lead_wins_nothing():
    times = {"default": 1, "a": 0.7, "b": 0.8, "c": 0.9, "d": 2}
    assert search.survivors(times, "default", 1.2) == ["a", "b"]
    assert search.survivors(times, "default", 1.0) == ["a"]
    assert search.survivors({"default": 1, "a": 0.99}, "default", 1.0) == []
    assert search.survivors({}, "default", 1.2) == []


@given(st.lists(st.floats(0.1, 0.9), min_size=1, max_size=20), st.sampled_from([1, 1.07, 1.2]))
def test_the_fastest_always_survives(times, slack):
    named = {"default": 1.0} | {str(index): each for index, each in enumerate(times)}
    assert named[search.survivors(named, "default", slack)[0]] == min(times)


def test_concurrent_requests_keep_their_latency_and_share_their_time():
    turns = [Turn("one", p, p, (10.0,) * 4, QUIET) for p in range(4)]
    turns += [Turn("two", p, p, (16.0,) * 4, QUIET, overlapped_ms=32.0) for p in range(4)]
    latency = latency_of(turns, "two")
    assert (latency.p50_ms, latency.calls_per_s) == (16, 125)
    assert speedup(turns, "two", "one", "one").value == pytest.approx(1.25)
