"""A fleet on loopback: a real Prefect server, and hosts with folders and homes of their own."""

import contextlib
import json
import os
import subprocess
import sys
import sysconfig
import time

import httpx
import psutil

from support import build_wheel, free_port, is_alive, wait_for

AUTH = "tester:a-password-for-the-tests"
FINAL = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")


def install_wheel(folder):
    """An environment whose modelrace is the wheel's, and whose other packages are ours."""
    uv, python = [sys.executable, "-m", "uv", "--quiet"], folder / "venv/bin/python"
    subprocess.run([*uv, "venv", "--python", sys.executable, folder / "venv"], check=True)
    wheel = ["--no-deps", "--compile-bytecode", build_wheel(folder)]
    subprocess.run([*uv, "pip", "install", "--python", python, *wheel], check=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "others.pth").write_text(sysconfig.get_path("purelib"))
    return python


class Api:
    def __init__(self, url, auth):
        self.client = httpx.Client(
            base_url=url, auth=tuple(auth.split(":")), trust_env=False, timeout=60
        )

    def ask(self, method, path, body=None):
        """SQLite answers 503 when it is busy, and Prefect's own client tries again too."""

        def answered():
            reply = self.client.request(method, path, json=body)
            return reply.status_code != 503 and reply

        reply = until(answered, 60).raise_for_status()
        return reply.json() if reply.content else None

    def get(self, path):
        return self.ask("GET", path)

    def post(self, path, **body):
        return self.ask("POST", path, body)

    def start(self, deployment, state=None, **parameters):
        known = self.get(f"deployments/name/{deployment}")
        body = {"parameters": parameters} | ({"state": state} if state else {})
        return self.post(f"deployments/{known['id']}/create_flow_run", **body)["id"]

    def state(self, run):
        return self.get(f"flow_runs/{run}")["state"]

    def ended(self, run, seconds=400):
        return until(lambda: (now := self.state(run))["type"] in FINAL and now, seconds)

    def runs(self, **filters):
        return self.post("flow_runs/filter", **filters)

    def unfinished(self, pool):
        runs = self.runs(work_pools={"name": {"any_": [pool]}})
        return [run for run in runs if run["state_type"] not in FINAL]


class Machine:
    def __init__(self, folder, python, variables):
        self.home, self.folder, self.python = folder, folder / "work", python
        self.folder.mkdir(parents=True)
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_API")}
        self.variables |= {"HOME": str(folder), "XDG_CACHE_HOME": str(folder / ".cache")}
        self.variables |= {"PREFECT_HOME": str(folder / ".prefect"), **variables}
        self.variables["MODELRACE_LOCK_DIR"] = str(folder)
        self._started = 0

    def start(self, *arguments, module="modelrace", cwd=None, **variables):
        self._started += 1
        out, err = (self.home / f"{self._started}.{ending}" for ending in ("out", "err"))
        with out.open("w") as stdout, err.open("w") as stderr:
            process = subprocess.Popen(
                [self.python, "-m", module, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=cwd or self.folder,
                env=self.variables | variables,
                start_new_session=True,
            )
        process.out, process.err = out.read_text, err.read_text
        return process

    def run(self, *arguments, code=0, **options):
        process = self.start(*arguments, **options)
        assert process.wait(600) == code, process.out() + process.err()
        return process

    def rows(self, *arguments, code=0):
        return json.loads(self.run(*arguments, "--json", code=code).out())

    def processes(self):
        """All that it started, however far removed, by the lock folder that they inherit."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("MODELRACE_LOCK_DIR") == str(self.home):
                    found += [process] if is_alive(process) else []
        return found

    def pull_the_plug(self):
        """All stop before any dies, so that none has a last word."""
        processes = self.processes()
        for act in (psutil.Process.suspend, psutil.Process.kill):
            for process in processes:
                with contextlib.suppress(psutil.Error):
                    act(process)
        wait_for(lambda: not any(map(is_alive, processes)))


class Fleet:
    def __init__(self, folder, python, store, **server_variables):
        self.folder, self.python, self.store, self.port = folder, python, store, free_port()
        url = f"http://127.0.0.1:{self.port}/api"
        self.variables = {"PREFECT_API_URL": url, "PREFECT_API_AUTH_STRING": AUTH}
        self.api, self.machines = Api(url, AUTH), []
        self.server = self.machine(
            "server", PREFECT_SERVER_API_AUTH_STRING=AUTH, **server_variables
        )

    def __enter__(self):
        self.start_server()
        return self

    def __exit__(self, *_):
        for machine in self.machines:
            machine.pull_the_plug()

    def machine(self, name, **variables):
        folder = self.folder / f"{name}-{len(self.machines)}"
        self.machines.append(Machine(folder, self.python, self.variables | variables))
        return self.machines[-1]

    def start_server(self):
        arguments = ["server", "start", "--host", "127.0.0.1", "--port", self.port, "--no-ui"]
        self.server.start(*arguments, module="prefect")

        def answers():
            with contextlib.suppress(httpx.HTTPError):
                return self.api.get("health")

        until(answers)

    def workers(self, *pools, flags=()):
        machines = [self.machine(pool) for pool in pools]
        for pool, machine in zip(pools, machines, strict=True):
            machine.worker = machine.start("worker", "--pool", pool, *flags)
        for machine in machines:
            until(lambda m=machine: "started!" in m.worker.err() or m.worker.poll() is not None)
            assert machine.worker.poll() is None, machine.worker.err()
        return machines


def until(condition, seconds=300):
    """As wait_for, without keeping a server busy."""
    return wait_for(lambda: condition() or time.sleep(0.5), seconds)
