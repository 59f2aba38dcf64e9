"""Installing a model's requirements, into a folder that its children import from."""

import dataclasses
import platform
import sysconfig
from pathlib import Path
from urllib.request import url2pathname

from modelrace.digests import file_digest, key_of
from modelrace.environments import requirements
from modelrace.environments.installed import Environment
from modelrace.environments.side import SideEnvironment
from modelrace.pipeline.records import Run, Side
from modelrace.progress import progress
from modelrace.runner import lock
from modelrace.spec import trust
from modelrace.spec.cases import Case
from modelrace.spec.targets import callable_in
from modelrace.store import artifacts, copies
from modelrace.store.layout import Store


def with_trust_and_workdir(run: Run, case: Case) -> Case:
    """The case with our caller's trust, and the store's copy of its working folder if any."""
    datasets = (case.data, case.calibration, case.recipe and case.recipe.data)
    texts = (str(case.target), case.metric, case.inputs, *(d.source for d in datasets if d))
    texts += (case.preprocess.get("function"),)
    tops = (copies.holding(run.store, own[0]) for t in texts if t and (own := callable_in(t)))
    top = next(filter(None, tops), None)
    workdir = top and top / copies.origin_of(top).workdir
    return dataclasses.replace(case, trust=trust.current(), workdir=workdir)


def install_requirements(run: Run, case: Case) -> Case:
    with lock.working():
        return dataclasses.replace(case, packages=packages_for(run.store, case))


def install_side(run: Run, declared: SideEnvironment, case: Case) -> Side:
    """Build a side environment if need be, and give it the model's requirements too."""
    return side_at(run, declared.python(), case)


def side_at(run: Run, python: Path, case: Case) -> Side:
    environment = Environment.of(python)
    run.store.save_environment(environment.id, environment.python, environment.packages)
    return Side(python, environment.id, packages_for(run.store, case, python))


def packages_for(store: Store, case: Case, python: Path | None = None) -> Path | None:
    """Versions are resolved on every run, so an unpinned requirement follows its releases."""
    pins = requirements.missing(case.requirements, python) if case.requirements else []
    if not pins:
        return None

    def build(folder: Path) -> artifacts.Facts:
        progress.info("install: %s", ", ".join(pin.split(" @ ")[0] for pin in pins))
        requirements.install(pins, folder, python)
        return {}

    version = Environment.of(python).python if python else platform.python_version()
    made_from = {
        "pins": [_identity(pin) for pin in pins],
        "python": [version.rpartition(".")[0], sysconfig.get_platform()],
    }
    return artifacts.obtain(store, "packages", made_from, build, shared=False).folder


def _identity(pin: str) -> str:
    """A local package can change under its name, and an address may hold a password."""
    name, _, address = pin.partition(" @ ")
    if not address.startswith("file://"):
        return f"{name} {key_of(address)}" if address else name
    path = Path(url2pathname(address.removeprefix("file://")))
    files = [path] if path.is_file() else [*path.rglob("*.py"), *path.glob("*.toml")]
    return f"{name} {key_of(sorted(map(file_digest, files)))}"
