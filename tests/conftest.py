import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import uuid

import psutil
import pytest
from filelock import FileLock
from hypothesis import settings

from modelrace.runner.launchers import Runtime, launchers
from modelrace.runner.telemetry import NO_TELEMETRY

# Prefect reads its settings as it is imported, so this can't wait for a fixture.
_HOME = tempfile.mkdtemp(prefix="modelrace-tests-")
atexit.register(shutil.rmtree, _HOME, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith(("PREFECT_", "MODELRACE_", "AWS_"))]:
    del os.environ[_name]
os.environ.update(NO_TELEMETRY, PREFECT_HOME=f"{_HOME}/prefect", MODELRACE_LOCK_DIR=_HOME)
os.environ.update(AWS_EC2_METADATA_DISABLED="true", AWS_DEFAULT_REGION="us-east-1")
os.environ.update(AWS_ACCESS_KEY_ID="dummy-key-id", AWS_SECRET_ACCESS_KEY="dummy-secret-key")
# Tests run side by side, and a thread that spins on a shared core slows torch tenfold.
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _import_each_runtime_once():
    with launchers.held():
        yield


@pytest.fixture(autouse=True)
def _end_idle_launchers_when_memory_is_short():
    """Those of three workers come to 20 GB."""
    memory = psutil.virtual_memory()
    if memory.available < 0.3 * memory.total:
        with launchers.frugal(True), launchers.used(Runtime(())):
            pass


@pytest.fixture(scope="session", autouse=True)
def _never_wait_for_a_quiet_host():
    """A busy build machine would make each race wait. tests/race/test_turns.py covers waiting."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("modelrace.race.plan._MIN_PATIENCE_S", 0.0)
        yield


@pytest.fixture(scope="session")
def server(prefect_database):
    """One real Prefect server for each worker. Gives its address, to subprocesses too."""
    from prefect.settings import get_current_settings

    from modelrace.orchestration.server import prefect_api

    prefect_database(os.environ["PREFECT_HOME"])
    with prefect_api():
        os.environ["PREFECT_API_AUTH_STRING"] = (
            get_current_settings().api.auth_string.get_secret_value()
        )
        yield get_current_settings().api.url


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def cli(capsys):
    """Run a command in this process. Gives its exit code, output and errors."""
    from modelrace.cli.app import execute

    def cli(*arguments):
        capsys.readouterr()
        return execute([str(argument) for argument in arguments]), *capsys.readouterr()

    return cli


@pytest.fixture
def race(store):
    """Run a short race with no Prefect server, and give its rows by contestant."""
    from support import quick_race, without_prefect

    return without_prefect()(lambda target, **options: quick_race(target, store, **options))


@pytest.fixture
def race_on_server(server, store):
    from support import quick_race

    return lambda target, **options: quick_race(target, store, **options)


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Fill a folder once for all of pytest's workers. Tests copy it before changing it."""
    top = tmp_path_factory.getbasetemp()
    top = top.parent if "PYTEST_XDIST_WORKER" in os.environ else top

    def once(name, fill):
        folder, done = top / "shared" / name, top / "shared" / f"{name}.done"
        with FileLock(top / f"{name}.lock"):
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir(parents=True)
                fill(folder)
                done.touch()
        return folder

    return once


@pytest.fixture(scope="session")
def tcn_store(server, once):
    """A store with one run of the TCN on every engine."""
    import modelrace

    return once("tcn-store", lambda store: modelrace.run("builtin:tcn", store=store, runs=80))


@pytest.fixture
def with_tcn_exports(tcn_store, store):
    """The test's store starts with the TCN's exports, and no results."""
    shutil.copytree(tcn_store / "artifacts", store / "artifacts")


@pytest.fixture(scope="session")
def llama_store(server, llama, once):
    """A store with one profiled run of a generator on every engine."""
    from support import PROMPT, quick_race

    options = {"prompt": PROMPT, "new_tokens": 9, "batch_size": 2, "profile": True}
    return once("llama-store", lambda store: quick_race(f"hf:{llama}", store, **options))


@pytest.fixture(scope="session")
def gpt2(once):
    from support import write_decoder

    return once("gpt2", lambda folder: write_decoder(folder, "GPT2"))


@pytest.fixture(scope="session")
def llama(once):
    from support import write_decoder

    return once("llama", lambda folder: write_decoder(folder, "Llama"))


@pytest.fixture(scope="session")
def prefect_database(once):
    """Gives a Prefect home an empty database. Migrating one takes most of a server's start."""

    def migrate(home):
        code = "from modelrace.orchestration.server import prefect_api\nwith prefect_api(): pass"
        subprocess.run(
            [sys.executable, "-c", code], env=os.environ | {"PREFECT_HOME": str(home)}, check=True
        )

    def copy_to(home):
        shutil.copytree(once("prefect-home", migrate), home, dirs_exist_ok=True)

    return copy_to


@pytest.fixture(scope="session")
def s3():
    """An S3 server on loopback, to subprocesses too. Gives a function that makes a bucket."""
    import fsspec

    from support import free_port, is_listening, wait_for

    port = free_port()
    command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(port)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{port}"

    def new_bucket():
        fsspec.filesystem("s3").mkdir(name := uuid.uuid4().hex)
        return f"s3://{name}"

    try:
        wait_for(lambda: is_listening(port))
        yield new_bucket
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def chat_model(once):
    from language_models import write_chat_model

    return once("chat-model", write_chat_model)
