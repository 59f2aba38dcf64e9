"""modelrace deploy: the fleet's definitions, and a schedule for the user's own suite."""

import os
import re
import zoneinfo
from pathlib import Path

from prefect.client.orchestration import get_client
from prefect.client.schemas.schedules import CronSchedule
from pydantic import ValidationError

from modelrace.errors import BadInput, unknown_name
from modelrace.fleet import registration
from modelrace.orchestration.run_logs import run_log
from modelrace.orchestration.server import prefect_api
from modelrace.pipeline.fetch import fetch_files
from modelrace.pipeline.records import Run
from modelrace.pipeline.upload import copy_files, with_moved_paths
from modelrace.runner.launchers import launchers
from modelrace.store.layout import Store
from modelrace.store.tables import Row, create_tables
from modelrace.suite import paths
from modelrace.suite.load import load_suite
from modelrace.suite.spec import Suite


def deploy(store: str | None, file: str | None, cron: str | None, zone: str | None) -> list[Row]:
    if (cron or zone) and not file:
        raise BadInput("--cron and --timezone schedule a suite. Give --suite too.")
    own = _nightly(file, cron, zone) if file else None
    suite = load_suite(file, {}) if file else None
    with prefect_api(needed_for="deploy"), get_client(sync_client=True) as client:
        opened = Store.at(
            store or os.environ.get("MODELRACE_STORE") or registration.deployed_store(client)
        )
        opened.create()
        create_tables(opened)
        rows = registration.register_all(client, opened.address)
        if own and suite:
            settings = _self_contained(suite, opened).model_dump(mode="json", exclude_none=True)
            changes = {key: text for key, text in (("cron", cron), ("timezone", zone)) if text}
            registration.reschedule(client, f"nightly/{own['name']}", own["schedules"][0], changes)
            parameters = {"suite": settings, "store": opened.address}
            rows.append(registration.register_deployment(client, own, parameters))
    return [*rows, {"kind": "store", "name": opened.address, "detail": "every host must reach it"}]


def _nightly(file: str, cron: str | None, zone: str | None) -> registration.Definition:
    if not file.lower().endswith((".yaml", ".yml")):
        raise BadInput(f"--suite takes a suite in YAML, not {file}.")
    sample = registration.definitions()[registration.NIGHTLY]
    (schedule,) = sample["schedules"]
    schedule = schedule | {
        "cron": cron or schedule["cron"],
        "timezone": zone or schedule["timezone"],
    }
    if schedule["timezone"] not in (zones := zoneinfo.available_timezones()):
        raise unknown_name("time zone", schedule["timezone"], zones)
    try:
        CronSchedule(cron=schedule["cron"], timezone=schedule["timezone"])
    except ValidationError:
        raise BadInput(f"'{cron}' is not a cron expression such as '0 2 * * *'.") from None
    name = re.sub(r"[^\w.-]+", "-", Path(file).stem)
    if name == sample["name"]:
        raise BadInput(f"{registration.NIGHTLY} is modelrace's own schedule. Rename {file}.")
    return sample | {"name": name, "schedules": [schedule]}


def _self_contained(suite: Suite, store: Store) -> Suite:
    """Files on this host are copied now. The rest is checked now, and fetched each night."""
    run = Run.begin(suite, store)
    with run_log(run), launchers.held():
        models = []
        for model, fetched in zip(
            suite.settled_models(), fetch_files(run, suite).models, strict=True
        ):
            places = {
                path: paths.IN_STORE + str(Path(copy).relative_to(store.root))
                for path, copy in copy_files(run, fetched).items()
            }
            models.append(with_moved_paths(model, places))
    return suite.with_models(models)
