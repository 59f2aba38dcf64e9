"""Loading a stored race's contestant again, with the libraries that it had."""

import dataclasses
import json

from modelrace.engines import registry
from modelrace.environments import pinned
from modelrace.environments.installed import Environment
from modelrace.errors import Absent, BadInput, StoreError
from modelrace.pipeline.contestant_records import read_contestant
from modelrace.pipeline.install import packages_for
from modelrace.pipeline.records import Entry, Side
from modelrace.store.layout import Store
from modelrace.store.tables import Row


def reload_entry(store: Store, row: Row, exactly: bool = True) -> Entry:
    """Unless `exactly`, our environment will do if it has the same release of the runtime."""
    entry, current = read_contestant(store, row), Environment.current()
    engine = registry.get(entry.setting)
    try:
        recorded = Environment(**store.read_environment(row["environment_id"]))
    except StoreError as error:
        raise Absent("the store has lost the list of its packages") from error
    same_runtime = recorded.version_of(engine.package) == current.version_of(engine.package)
    python = None
    if recorded != current and (exactly or not same_runtime):
        python = entry.side.python if entry.side and entry.side.python.exists() else None
        if not (python and Environment.of(python) == recorded):
            python = pinned.python_with(recorded, runs_your_code=not engine.export_task)
    packages = entry.side.packages if entry.side else entry.prepared.case.packages
    if packages and not packages.is_dir():
        versions = json.loads(row["versions"]).items()
        pins = [f"{n}=={v}" for n, v in versions if n != "python" and not recorded.version_of(n)]
        if not all(map(pinned.PIN.fullmatch, pins)):
            raise Absent("its model's packages are not all of the form name==version")
        case = dataclasses.replace(entry.prepared.case, requirements=tuple(pins))
        try:
            packages = packages_for(store, case, python)
        except BadInput as error:
            raise Absent(str(error)) from error
    side = Side(python, recorded.id, packages) if python else None
    return dataclasses.replace(
        entry, prepared=entry.prepared.with_case(packages=packages), side=side
    )
