"""Workers that are absent or die, runs that are cancelled, and a server that goes away."""

import json
import time

import pytest

import modelrace
from rig import until
from support import QUICK

SHORT = ["builtin:tcn", "--engines", "eager", *QUICK, "--json"]
LONG = ["builtin:tcn", "--engines", "eager", "--budget", "600", "--json"]


@pytest.fixture
def submitter(fleet):
    machine = fleet.machine("submitter", MODELRACE_STORE=fleet.store)
    started = len(fleet.machines)
    yield machine
    for each in (machine, *fleet.machines[started:]):
        each.pull_the_plug()


def racing(host, times=1):
    def begun():
        logs = host.home.glob(".cache/modelrace/stores/*/logs/*/*/run.log")
        return sum("benchmark: process 1" in log.read_text() for log in logs) >= times

    until(begun)


def only_its_worker_is_left(host):
    return [each.pid for each in host.processes()] == [host.worker.pid]


def test_a_pool_whose_worker_just_died_is_skipped_within_a_minute(fleet, submitter):
    _, dead = fleet.workers("alive", "dead")
    run = submitter.start("run", *SHORT, "--pools", "alive,dead")
    until(lambda: "prepare" in run.err())
    dead.pull_the_plug()  # Prefect goes on showing it as online for some seconds
    until(lambda: "the pool dead" in run.err())
    sent = time.monotonic()
    until(lambda: "pool dead has no worker" in run.err())
    assert time.monotonic() - sent < 60
    assert run.wait(300) == 0
    alive, skipped = json.loads(run.out())
    assert (alive["status"], skipped["status"]) == ("ok", "skipped")
    assert "pool dead" in skipped["reason"] and not fleet.api.unfinished("dead")


@pytest.mark.parametrize(("pool", "words"), [("process", "killed"), ("machine", "no sign of life")])
def test_a_worker_killed_mid_race_gives_failed_rows_and_blocks_nothing(
    fleet, submitter, pool, words
):
    (host,) = fleet.workers(pool)
    run = submitter.start("run", *LONG, "--pools", pool)
    racing(host)
    host.worker.kill() if pool == "process" else host.pull_the_plug()
    assert run.wait(120) == 1
    (row,) = json.loads(run.out())
    assert row["status"] == "failed" and words in row["reason"] and pool in row["reason"]
    until(lambda: not host.processes() and not fleet.api.unfinished(pool), 60)
    fleet.workers(pool)
    assert [row["status"] for row in submitter.rows("run", *SHORT[:-1], "--pools", pool)] == ["ok"]


def test_cancelling_a_run_leaves_no_process_on_any_host(fleet, submitter):
    coordinator, *hosts = fleet.workers("coordinator", "one", "two")
    suite = {"models": [{"target": "builtin:tcn"}], "engines": ["eager"], "budget": 600}
    run = fleet.api.start("race/race", suite=suite | {"pools": ["one", "two"]})
    for host in hosts:
        racing(host)
    fleet.api.post(f"flow_runs/{run}/set_state", state={"type": "CANCELLING"})
    until(lambda: all(map(only_its_worker_is_left, [coordinator, *hosts])), 90)
    assert fleet.api.ended(run)["type"] == "CANCELLED"
    until(lambda: not fleet.api.unfinished("one") + fleet.api.unfinished("two"), 60)

    local = submitter.start("run", *LONG, "--pools", "one", "--name", "from-a-shell")
    racing(hosts[0], times=2)
    (parent,) = fleet.api.runs(flow_runs={"name": {"like_": "from-a-shell"}})
    fleet.api.post(f"flow_runs/{parent['id']}/set_state", state={"type": "CANCELLING"})
    assert local.wait(90) != 0
    until(lambda: only_its_worker_is_left(hosts[0]) and not submitter.processes(), 90)


def test_races_that_end_while_the_server_is_down_are_kept(fleet, submitter):
    (host,) = fleet.workers("steady")
    sweep = ["--pools", "steady", "--batch-size", "1,2,3", "--name", "outage"]
    run = submitter.start("run", *SHORT, *sweep)
    racing(host)
    fleet.server.pull_the_plug()

    def stored():
        return modelrace.results(fleet.store).query("model == 'outage'")

    assert len(stored()) < 3
    until(lambda: len(stored()) == 3)
    fleet.start_server()
    assert run.wait(300) == 0, run.err()
    assert [row["status"] for row in json.loads(run.out())] == list(stored().status) == ["ok"] * 3
    until(lambda: not fleet.api.unfinished("steady"))
    assert host.worker.poll() is None
