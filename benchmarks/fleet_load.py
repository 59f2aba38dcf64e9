"""Does a busy fleet lose or double anything? Many small runs at once, on PostgreSQL.

Starts PostgreSQL, a Prefect server, a coordinator and the workers on loopback, with a folder as
the store. Needs PostgreSQL's initdb and pg_ctl, on PATH or where Debian keeps them. Exits with 1
unless each run has exactly its own row and samples.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import modelrace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from rig import Fleet
from support import free_port

CALLS = 4


@contextlib.contextmanager
def postgresql() -> Iterator[str]:
    initdb = Path(
        max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
        or shutil.which("initdb")
        or sys.exit("PostgreSQL is not installed.")
    )
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()  # it won't run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program: str, *arguments: str) -> None:
            command = [initdb.with_name(program), "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "--username=prefect", "--auth=trust")
        call("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql+asyncpg://prefect@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode=immediate")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--jobs", type=int, default=40)
    arguments = parser.parse_args()
    os.environ.update(DO_NOT_TRACK="1", PREFECT_SERVER_ANALYTICS_ENABLED="false")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = {"PREFECT_SERVER_DATABASE_CONNECTION_URL": stack.enter_context(postgresql())}
        store = str(folder / "store")
        fleet = stack.enter_context(Fleet(folder, sys.executable, store, **database))
        fleet.machine("deployer").run("deploy", "--store", store)
        fleet.workers("coordinator", *["cpu"] * arguments.workers)
        suite = {"models": [{"target": "builtin:tcn"}], "engines": ["openvino"], "pools": ["cpu"]}
        suite |= {"runs": CALLS, "warmup": 1, "threads": [1]}
        started, names = time.monotonic(), [f"job-{number}" for number in range(arguments.jobs)]
        runs = [fleet.api.start("race/race", suite=suite | {"name": name}) for name in names]
        states = Counter(fleet.api.ended(run, 3600)["name"] for run in runs)
        elapsed_s = time.monotonic() - started
        hosts = fleet.api.runs(work_pools={"name": {"any_": ["cpu"]}})
        rows, samples = (modelrace.results(store, table=name) for name in ("results", "samples"))
    expected = Counter((name, engine, "ok") for name in names for engine in ("eager", "openvino"))
    found = Counter(zip(rows.model, rows.engine, rows.status, strict=True))
    counts = samples[samples.kept].contestant_id.value_counts().to_dict()
    whole = counts == dict.fromkeys(rows.contestant_id, CALLS)
    takers = {run["labels"].get("prefect.worker.name") for run in hosts}
    lost, extra = (expected - found).total(), (found - expected).total()
    print(f"runs: {dict(states)} in {elapsed_s:.0f} s")
    print(f"host runs: {len(hosts)}, on {len(takers)} workers")
    print(f"rows: {len(rows)}; lost {lost}, doubled or not ok {extra}")
    print(f"each row has its {CALLS} samples: {whole}")
    print(*rows.reason.dropna().unique(), sep="\n", end="")
    return int(found != expected or not whole or states != {"Completed": len(names)})


if __name__ == "__main__":
    sys.exit(main())
