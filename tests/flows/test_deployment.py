import json
import os
import subprocess
import sys

import modelrace
from support import ROOT


def test_the_deployment_runs_on_a_worker(server, store, tmp_path):
    def prefect(*arguments, cwd=ROOT):
        done = subprocess.run(
            [sys.executable, "-m", "prefect", "--no-prompt", *arguments],
            cwd=cwd,
            env={**os.environ, "PREFECT_API_URL": server},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    template = ["--base-job-template", "deployments/process-pool.json"]
    prefect("work-pool", "create", "coordinator", "--type", "process", *template)
    prefect("deploy", "--all")
    suite = {"models": [{"target": "builtin:tcn"}], "engines": ["eager"], "runs": 4}
    parameters = json.dumps({"suite": suite, "store": str(store)})
    prefect("deployment", "run", "race/race", "--params", parameters)
    prefect("worker", "start", "--pool", "coordinator", "--run-once", cwd=tmp_path)
    assert list(modelrace.results(store).status) == ["ok"]
