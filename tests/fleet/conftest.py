import pytest

from rig import Fleet, install_wheel


@pytest.fixture(scope="session")
def installed(once):
    return once("wheel", install_wheel) / "venv/bin/python"


@pytest.fixture(scope="module")
def fleet(installed, s3, prefect_database, tmp_path_factory):
    """A server with everything registered, an S3 store, and no worker yet."""
    quick_schedules = {"PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "5"}
    folder, store = tmp_path_factory.mktemp("fleet"), f"{s3()}/team/store"
    started = Fleet(folder, installed, store, **quick_schedules)
    prefect_database(started.server.variables["PREFECT_HOME"])
    with started:
        started.machine("deployer").run("deploy", "--store", store)
        sample = started.api.get("deployments/name/nightly/sample")
        started.api.post(f"deployments/{sample['id']}/pause_deployment")
        yield started
