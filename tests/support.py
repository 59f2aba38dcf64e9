"""What several test files need."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

import modelrace
from modelrace.store.schema import RESULTS

ROOT = Path(__file__).parents[1]
ZOO = Path(__file__).with_name("zoo.py")
QUICK = ["--runs", "4", "--warmup", "1"]


def records(frame):
    """A results frame as dicts, with None for null."""
    import pyarrow as pa

    return pa.Table.from_pandas(frame, RESULTS).to_pylist()


def quick_race(target, store, **options):
    frame = modelrace.run(target, store=store, **{"runs": 4, "warmup": 1, **options})
    return {row["engine"]: row for row in records(frame)}


def statuses(rows):
    return {engine: row["status"] for engine, row in rows.items()}


def start_cli(*arguments, cwd=None, **variables):
    return subprocess.Popen(
        [sys.executable, "-m", "modelrace", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env={**os.environ, **variables},
        start_new_session=True,
        # A shell ignores Ctrl-C for its background jobs, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def row(engine, status="ok", **columns):
    """A result row of one race, with null wherever nothing is given."""
    return {
        **dict.fromkeys(RESULTS.names),
        "race_id": "race",
        "model": "model",
        "engine": engine,
        "status": status,
        "contestant_id": engine,
        "control_id": "eager",
        **columns,
    }
