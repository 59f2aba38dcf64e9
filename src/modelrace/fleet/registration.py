"""Putting the definitions in prefect.yaml and deployments/ on a server, as often as one likes."""

import contextlib
import json
import pkgutil
from typing import Any

import yaml
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate, WorkPoolCreate
from prefect.client.schemas.objects import WorkPool
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.events.schemas.automations import AutomationCore
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.utilities.callables import parameter_schema

from modelrace.errors import BadInput
from modelrace.store.tables import Row
from modelrace.suite import pools

Definition = dict[str, Any]
"""A deployment, as prefect.yaml has it."""

RACE = "race/race"
NIGHTLY = "nightly/sample"
HOST = "host/cpu"


def definitions() -> dict[str, Definition]:
    listed = yaml.safe_load((pools.DEFINITIONS.parent / "prefect.yaml").read_text())["deployments"]
    return {f"{each['entrypoint'].rpartition('.')[2]}/{each['name']}": each for each in listed}


def register_all(client: SyncPrefectClient, store: str) -> list[Row]:
    rows = [register_pool(client, name) for name in pools.defined()]
    for definition in definitions().values():
        if definition["work_pool"]["name"] == pools.COORDINATOR:
            definition["parameters"] = {**definition.get("parameters", {}), "store": store}
        rows.append(register_deployment(client, definition))
    return [*rows, *_register_automations(client)]


def register_host_pool(client: SyncPrefectClient, name: str) -> None:
    register_pool(client, name)
    if read_deployment(client, f"host/{name}") is None:
        own = {"name": name, "work_pool": {"name": name}}
        register_deployment(client, definitions()[HOST] | own)


def register_pool(client: SyncPrefectClient, name: str) -> Row:
    """One that is there already is left as it is."""
    template = json.loads((pools.DEFINITIONS / "process-pool.json").read_text())
    description = pools.get(name).description
    with contextlib.suppress(ObjectAlreadyExists):
        client.create_work_pool(
            WorkPoolCreate(
                name=name, type="process", description=description, base_job_template=template
            )
        )
    pool: WorkPool = client.read_work_pool(name)
    if pool.type != "process":
        raise BadInput(f"The server's pool {name} is of type {pool.type}. modelrace needs process.")
    return _row("pool", name, description)


def register_deployment(client: SyncPrefectClient, definition: Definition) -> Row:
    """A schedule that was switched off in the UI stays off."""
    flow = pkgutil.resolve_name(definition["entrypoint"])
    name, pool = f"{flow.name}/{definition['name']}", definition["work_pool"]["name"]
    before = read_deployment(client, name)
    off = {each.slug for each in (before.schedules if before else ()) if not each.active}
    schedules = [
        DeploymentScheduleCreate(
            slug=each["slug"],
            schedule=CronSchedule(cron=each["cron"], timezone=each["timezone"]),
            active=each["slug"] not in off,
        )
        for each in definition.get("schedules", ())
    ]
    client.create_deployment(
        flow_id=client.create_flow(flow),
        name=definition["name"],
        description=definition["description"],
        entrypoint=definition["entrypoint"],
        tags=definition["tags"],
        parameters=definition.get("parameters", {}),
        parameter_openapi_schema=parameter_schema(flow).model_dump_for_openapi(),
        schedules=schedules,
        paused=bool(before and before.paused),
        work_pool_name=pool,
        pull_steps=[],
    )
    when = [
        f", {'switched off' if each['slug'] in off else 'at'} {each['cron']} {each['timezone']}"
        for each in definition.get("schedules", ())
    ]
    return _row("deployment", name, f"on {pool}{''.join(when)}")


def read_deployment(client: SyncPrefectClient, name: str) -> DeploymentResponse | None:
    with contextlib.suppress(ObjectNotFound):
        return client.read_deployment_by_name(name)
    return None


def deployed_store(client: SyncPrefectClient) -> str | None:
    race = read_deployment(client, RACE)
    return race.parameters.get("store") if race else None


def _register_automations(client: SyncPrefectClient) -> list[Row]:
    rows = []
    for entry in yaml.safe_load((pools.DEFINITIONS / "automations.yaml").read_text())[
        "automations"
    ]:
        automation = AutomationCore.model_validate(entry)
        if known := client.read_automations_by_name(automation.name):
            client.update_automation(known[0].id, automation)
        else:
            client.create_automation(automation)
        rows.append(_row("automation", automation.name, automation.description))
    return rows


def _row(kind: str, name: str, detail: str) -> Row:
    return {"kind": kind, "name": name, "detail": detail}
