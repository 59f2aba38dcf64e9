"""Putting the definitions in prefect.yaml and deployments/ on a server, as often as one likes."""

import contextlib
import json
import pkgutil
from typing import Any

import yaml
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import (
    DeploymentScheduleCreate,
    DeploymentUpdate,
    WorkPoolCreate,
)
from prefect.client.schemas.objects import WorkPool
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.events.schemas.automations import AutomationCore
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.utilities.callables import parameter_schema

from modelrace.errors import BadInput
from modelrace.fleet.form import short_form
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
    ours = (client.read_automations_by_name(each.name) for each in _automations())
    is_first_time = not (any(ours) or read_deployment(client, RACE))
    for definition in definitions().values():
        if not is_first_time:  # one that is missing was deleted, and must not start racing again
            definition.pop("schedules", None)
        own = {"store": store} if definition["work_pool"]["name"] == pools.COORDINATOR else {}
        rows.append(register_deployment(client, definition, own))
    return [*rows, *_register_automations(client)]


def register_host_pool(client: SyncPrefectClient, name: str) -> None:
    register_pool(client, name)
    if read_deployment(client, f"host/{name}") is None:
        own = {"name": name, "work_pool": {"name": name}}
        register_deployment(client, definitions()[HOST] | own, {})
        if read_deployment(client, RACE):  # so that its form offers the pool
            register_deployment(client, definitions()[RACE], {})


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


def register_deployment(
    client: SyncPrefectClient, definition: Definition, parameters: dict[str, Any]
) -> Row:
    """One that is there already keeps its schedules, and all parameters but these."""
    flow = pkgutil.resolve_name(definition["entrypoint"])
    name, pool = f"{flow.name}/{definition['name']}", definition["work_pool"]["name"]
    schema = parameter_schema(flow).model_dump_for_openapi()
    ours = {key: definition[key] for key in ("description", "entrypoint")}
    # The short form leaves out keys that a program may send. The flow checks them all.
    ours |= {"work_pool_name": pool, "pull_steps": [], "enforce_parameter_schema": name != RACE}
    schema = short_form(schema, _host_pools(client)) if name == RACE else schema
    if before := read_deployment(client, name):
        changes = DeploymentUpdate(
            tags=[*dict.fromkeys([*definition["tags"], *before.tags])],
            parameters=before.parameters | parameters,
            parameter_openapi_schema=schema,
            **ours,
        )
        client.update_deployment(before.id, changes)
    else:
        client.create_deployment(
            flow_id=client.create_flow(flow),
            name=definition["name"],
            tags=definition["tags"],
            parameters=definition.get("parameters", {}) | parameters,
            parameter_openapi_schema=schema,
            schedules=[_schedule(**each) for each in definition.get("schedules", ())],
            **ours,
        )
    when = [
        f", {'at' if each.active else 'switched off'} {_describe(each.schedule)}"
        for each in client.read_deployment_by_name(name).schedules
    ]
    return _row("deployment", name, f"on {pool}{''.join(when)}")


def reschedule(
    client: SyncPrefectClient, name: str, default: Definition, changes: dict[str, str]
) -> None:
    """Change the cron or time zone of a deployment's own schedule, or else of its first."""
    if not (changes and (deployment := read_deployment(client, name))):
        return
    own = min(deployment.schedules, key=lambda each: each.slug != default["slug"], default=None)
    if own and isinstance(own.schedule, CronSchedule):
        default = default | {"cron": own.schedule.cron, "timezone": own.schedule.timezone}
    new = _schedule(**default | changes)
    if own:
        client.update_deployment_schedule(deployment.id, own.id, schedule=new.schedule)
    else:
        client.create_deployment_schedules(deployment.id, [new])


def _schedule(slug: str, cron: str, timezone: str) -> DeploymentScheduleCreate:
    return DeploymentScheduleCreate(slug=slug, schedule=CronSchedule(cron=cron, timezone=timezone))


def _describe(schedule: object) -> str:
    if isinstance(schedule, CronSchedule):
        return f"{schedule.cron} {schedule.timezone or 'UTC'}"
    return "a schedule of yours"


def _host_pools(client: SyncPrefectClient) -> list[str]:
    names = (pool.name for pool in client.read_work_pools())
    own = [name for name in names if read_deployment(client, f"host/{name}")]
    return [*dict.fromkeys([*pools.defaults(), *own])]


def read_deployment(client: SyncPrefectClient, name: str) -> DeploymentResponse | None:
    with contextlib.suppress(ObjectNotFound):
        return client.read_deployment_by_name(name)
    return None


def deployed_store(client: SyncPrefectClient) -> str | None:
    race = read_deployment(client, RACE)
    return race.parameters.get("store") if race else None


def _automations() -> list[AutomationCore]:
    listed = yaml.safe_load((pools.DEFINITIONS / "automations.yaml").read_text())["automations"]
    return [AutomationCore.model_validate(each) for each in listed]


def _register_automations(client: SyncPrefectClient) -> list[Row]:
    rows = []
    for automation in _automations():
        if known := client.read_automations_by_name(automation.name):
            automation.enabled = known[0].enabled
            client.update_automation(known[0].id, automation)
        else:
            client.create_automation(automation)
        rows.append(_row("automation", automation.name, automation.description))
    return rows


def _row(kind: str, name: str, detail: str) -> Row:
    return {"kind": kind, "name": name, "detail": detail}
