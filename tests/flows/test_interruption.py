"""Whole commands, each with its own embedded server, stopped at awkward moments."""

import itertools
import json
import os
import signal
import uuid

import pandas as pd
import psutil
import pytest

import modelrace
from support import QUICK, ZOO, is_alive, start_cli, wait_for


def started_with(mark):
    """Every live process that descends from a command, even if its parent has gone."""
    processes = psutil.process_iter(["environ"])
    return [p for p in processes if (p.info["environ"] or {}).get("MARK") == mark and is_alive(p)]


def has_stopped_child(mark):
    try:
        return any(p.status() == psutil.STATUS_STOPPED for p in started_with(mark))
    except psutil.NoSuchProcess:
        return False


def test_nothing_is_left_after_an_interruption_and_the_next_run_works(store, tmp_path):
    home = tmp_path / "prefect"
    command = ["run", "builtin:tcn", "--engines", "openvino", "--store", store]
    moments = [
        (signal.SIGKILL, lambda mark: len(started_with(mark)) >= 3),  # while importing
        (signal.SIGKILL, lambda _: list(home.glob("*draft.db"))),  # while Prefect migrates
        (signal.SIGINT, lambda _: list(store.glob("logs/*/1-openvino.log"))),  # while exporting
        (signal.SIGKILL, has_stopped_child),
        (signal.SIGINT, has_stopped_child),
    ]
    for number, reached in moments:
        mark = uuid.uuid4().hex
        process = start_cli(*command, "--budget", "60", MARK=mark, PREFECT_HOME=str(home))
        try:
            wait_for(lambda: reached(mark))  # noqa: B023
            os.killpg(process.pid, number)
            _, err = process.communicate(timeout=60)
            wait_for(lambda: not started_with(mark), 20)  # noqa: B023
        finally:
            for leftover in started_with(mark):
                leftover.kill()
        if number == signal.SIGINT:
            assert process.returncode == 130, err
            assert "Traceback" not in err
            assert pd.read_parquet(store / "results").empty

    process = start_cli(*command, *QUICK, "--json", PREFECT_HOME=str(home))
    out, err = process.communicate()
    assert process.returncode == 0, err
    assert [row["status"] for row in json.loads(out)] == ["ok", "ok"]
    assert len(pd.read_parquet(store / "results")) == 2
    assert not list((store / ".scratch").glob("*/"))


def test_two_runs_at_once_lose_nothing_and_never_time_together(store, tmp_path):
    command = ["run", f"{ZOO}:Stamps", "--input-shape", "2,4", "--engines", "eager"]
    command += ["--runs", "200", "--store", store]
    stamps = [tmp_path / "first", tmp_path / "second"]
    home = str(tmp_path / "prefect")
    processes = [start_cli(*command, STAMPS=str(file), PREFECT_HOME=home) for file in stamps]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    assert list(modelrace.results(store).samples) == [200, 200]
    assert "waiting for another modelrace run" in "".join(errors)

    # A run's first 8 calls are verify's, which may overlap. The rest are its race.
    calls = [[float(line) for line in file.read_text().split()] for file in stamps]
    for racer, other in itertools.permutations(calls):
        assert not [moment for moment in other if racer[8] < moment < racer[-1]]


def test_an_unreachable_prefect_api_is_a_clear_error(store):
    import socket

    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/api"
        process = start_cli("run", "builtin:tcn", "--store", store, PREFECT_API_URL=url)
        _, err = process.communicate()
    assert process.returncode == 1
    assert "doesn't answer" in err.splitlines()[-1]
    assert "Traceback" not in err


pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="reads other processes' environments")
