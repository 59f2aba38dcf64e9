import subprocess
import sys

import psutil
import pytest

import modelrace
from modelrace.race import turns
from modelrace.race.noise import Load
from support import ZOO, is_alive, statuses, wait_for

PLAIN = {"target": f"{ZOO}:Plain", "input_shape": "2,4", "engines": "torchscript,openvino"}


def test_only_one_contestant_runs_at_a_time_and_each_gets_four_processes(race, monkeypatch):
    from modelrace.runner.children import Child

    seen, real_ask = {}, Child._ask
    order = []

    def ask(child, request):
        if request.target == "start":
            seen[child.pid] = psutil.Process(child.pid)
        result = real_ask(child, request)
        if request.target == "take_turn":
            order.append(child.pid)
            others = [p for pid, p in seen.items() if pid != child.pid and is_alive(p)]
            # A process shows as stopped only once the kernel has scheduled it to be.
            wait_for(lambda: [p.status() for p in others] == [psutil.STATUS_STOPPED] * 2, 5)
        return result

    monkeypatch.setattr(Child, "_ask", ask)
    rows = race(**PLAIN, runs=16)
    assert {(row["samples"], row["processes"]) for row in rows.values()} == {(16, 4)}
    assert len(seen) == 12
    assert not any(map(is_alive, seen.values()))
    orders = {tuple(order[start : start + 3]) for start in range(0, len(order), 3)}
    assert len(orders) > 4, "each set of processes kept one fixed order"


def test_a_budget_buys_that_much_timing(race):
    rows = race(**PLAIN, runs=None, warmup=None, budget=0.2)
    timed_s = sum(row["samples"] * row["latency_mean_ms"] for row in rows.values()) / 1e3
    assert timed_s >= 3 * 0.2
    assert all(row["warmup_calls"] >= 6 for row in rows.values())


def test_disturbed_rounds_are_repeated_and_kept_apart(race, store, monkeypatch):
    verdicts = iter([True, True, True])
    monkeypatch.setattr("modelrace.race.plan._MIN_PATIENCE_S", 60.0)
    monkeypatch.setattr(Load, "disturbs", lambda *_: next(verdicts, False))
    rows = race(**PLAIN, runs=8)
    assert {(row["noisy"], row["samples"]) for row in rows.values()} == {(False, 8)}
    taken = modelrace.results(store, table="turns")
    assert (taken.kept != taken.disturbed).all()
    assert (~taken.kept).sum() >= 9


def test_a_busy_host_makes_the_race_noisy(race, store):
    spin = [sys.executable, "-c", "import time\nt=time.time()\nwhile time.time()-t<120: pass"]
    busy = [subprocess.Popen(spin) for _ in range(psutil.cpu_count())]
    try:
        rows = race(**{**PLAIN, "engines": "eager"})
    finally:
        for process in busy:
            process.kill()
            process.wait()
    assert rows["eager"]["noisy"]
    assert modelrace.results(store, table="turns").disturbed.any()


def test_short_memory_gives_heats_that_share_the_control(race, store, monkeypatch):
    monkeypatch.setattr(turns, "available_memory_bytes", lambda: 1)
    rows = race(**PLAIN)
    met = modelrace.results(store, table="turns").groupby("round").contestant_id.agg(set)
    assert all(len(pair) == 2 and rows["eager"]["contestant_id"] in pair for pair in met)
    assert all(row["speedup"] and row["tied_with_best"] is not None for row in rows.values())


@pytest.mark.parametrize(
    ("model", "status", "words"),
    [
        ("SegfaultsInTheRace", "failed", "SIGSEGV"),
        ("HangsInTheRace", "failed", "timed out after 10 s"),
        ("GoesWrongInTheRace", "mismatch", "after timing"),
    ],
)
def test_a_contestant_that_breaks_mid_race_leaves_the_others_to_finish(race, model, status, words):
    options = {**PLAIN, "target": f"{ZOO}:{model}", "engines": "torchscript"}
    rows = race(**options, runs=200, timeout=10)
    assert statuses(rows) == {"eager": status, "torchscript": "ok"}
    assert words in rows["eager"]["reason"]
    assert rows["eager"]["latency_p50_ms"] is None
    assert (rows["torchscript"]["samples"], rows["torchscript"]["speedup"]) == (200, None)


def test_a_timed_process_checks_itself_after_warm_up(race):
    rows = race(f"{ZOO}:GoesWrongInTheRace", input_shape="2,4", engines="eager", warmup=50)
    assert rows["eager"]["status"] == "mismatch"
    assert "after warm-up" in rows["eager"]["reason"]
    assert rows["eager"]["max_abs_diff"] is None
