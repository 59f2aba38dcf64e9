from hypothesis import given
from hypothesis import strategies as st

from modelrace.race.noise import Load
from modelrace.race.plan import Plan, heats


@given(st.integers(4, 100_000))
def test_fixed_runs_are_shared_out_exactly_among_at_least_four_processes(runs):
    plan = Plan(5, runs)
    calls = [plan.calls_by_round(process) for process in range(plan.processes)]
    assert plan.processes >= 4
    assert sum(map(sum, calls)) == runs
    assert min(map(min, calls)) >= 1


@given(st.lists(st.integers(1, 100), min_size=1, max_size=8), st.integers(1, 1000))
def test_heats_share_the_control_and_fit_in_memory(sizes, memory):
    needs = {"control": 50} | {str(index): size for index, size in enumerate(sizes)}
    groups = heats(needs, "control", memory)
    assert sorted(name for group in groups for name in group[1:]) == sorted({*needs} - {"control"})
    for group in groups:
        assert group[0] == "control"
        assert len(group) == 2 or sum(needs[name] for name in group) <= memory


def test_the_pilot_fixes_the_processes_by_what_starting_one_costs():
    assert [Plan(5, start_up_s=cost).processes for cost in (0.1, 0.8, 3)] == [8, 6, 4]


def test_with_room_there_is_one_heat():
    assert len(heats({"control": 1, "a": 1, "b": 1}, "control", 100)) == 1


def test_load_disturbs_unless_it_is_slight_or_there_are_cores_to_spare():
    assert not Load(0.1, 0.2, foreign_s=0.01, steal_s=0).disturbs(0)
    assert Load(0.1, 0.13, foreign_s=0.07, steal_s=0).disturbs(0)
    assert Load(0.1, 0.15, foreign_s=0, steal_s=0.05).disturbs(0)
    assert Load(0.1, 0.1, foreign_s=0.1, steal_s=0).disturbs(1)
    assert not Load(0.1, 0.4, foreign_s=0.1, steal_s=0).disturbs(60)
    assert Load(0.1, 0.13, foreign_s=0.07, steal_s=0, throttled_s=0.1).disturbs(60)


def test_a_large_control_meets_rivals_of_its_own_size_one_at_a_time():
    needs = {"control": 7e9, "a": 6.3e9, "b": 6.4e9, "int8": 2e9, "int4": 1e9}
    assert heats(needs, "control", 500e9) == [
        ["control", *n] for n in (["b"], ["a"], ["int8", "int4"])
    ]
