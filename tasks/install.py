"""install: the packages that a model needs, into a folder that its children import from."""

import dataclasses
import sysconfig
from pathlib import Path
from urllib.request import url2pathname

from prefect import task
from prefect.cache_policies import NO_CACHE

from modelrace.digests import file_digest, key_of
from modelrace.progress import progress
from modelrace.runner import lock, requirements
from modelrace.store import artifacts
from modelrace.suite.cases import Case
from modelrace.tasks.records import Run


@task(task_run_name="install for {case}", cache_policy=NO_CACHE, persist_result=False)
def install(run: Run, case: Case) -> Case:
    """Versions are resolved on every run, so an unpinned requirement follows its releases."""
    with lock.working():
        pins = requirements.missing(case.requirements)
        if not pins:
            return case

        def build(folder: Path) -> artifacts.Facts:
            progress.info("install: %s", ", ".join(pin.split(" @ ")[0] for pin in pins))
            requirements.install(pins, folder)
            return {}

        made_from = {
            "pins": [_identity(pin) for pin in pins],
            "python": [sysconfig.get_python_version(), sysconfig.get_platform()],
        }
        artifact = artifacts.obtain(run.store, "packages", made_from, build)
    return dataclasses.replace(case, packages=artifact.folder)


def _identity(pin: str) -> str:
    """A local package can change under its name, and an address may hold a password."""
    name, _, address = pin.partition(" @ ")
    if not address.startswith("file://"):
        return f"{name} {key_of(address)}" if address else name
    path = Path(url2pathname(address.removeprefix("file://")))
    files = [path] if path.is_file() else [*path.rglob("*.py"), *path.glob("*.toml")]
    return f"{name} {key_of(sorted(map(file_digest, files)))}"
