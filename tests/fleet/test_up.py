"""modelrace up, and Prefect's UI in a headless browser. Screenshots go to the test's folder."""

import json
import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

import modelrace
from rig import Api, Machine, until
from support import QUICK, chromium, is_listening


@pytest.fixture(scope="module")
def up(installed, prefect_database, tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("up") / "laptop", installed, {})
    prefect_database(machine.variables["PREFECT_HOME"])
    machine.up = machine.start("up", "--port", "0", "--json")
    try:
        until(lambda: machine.up.out() or machine.up.poll() is not None)
        assert machine.up.poll() is None, machine.up.err()
        (machine.facts,) = json.loads(machine.up.out())
        machine.auth = Path(machine.facts["auth_file"]).read_text().strip()
        machine.api = Api(machine.facts["api"], machine.auth)
        race = machine.api.get("deployments/name/race/race")
        assert race["parameters"]["suite"]["pools"] == ["cpu"]
        race["parameters"]["suite"] |= {"pools": ["cpu", "gpu"], "timeout": 599}
        machine.api.ask("PATCH", f"deployments/{race['id']}", {"parameters": race["parameters"]})
        machine.idle = {each.pid for each in machine.processes()}
        yield machine
    finally:
        machine.pull_the_plug()


@pytest.fixture
def page(up):
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1600, "height": 900}, base_url=up.facts["ui"])
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        page.route(lambda url: not url.startswith(up.facts["ui"]), lambda route: route.abort())
        page.goto("/")
        page.locator("input[type=password]").fill(up.auth)
        page.keyboard.press("Enter")
        page.wait_for_url("**/dashboard*")
        yield page


def test_the_server_takes_only_a_password_that_only_its_owner_can_read(up):
    assert up.facts["api"].startswith("http://127.0.0.1:")
    assert Path(up.facts["auth_file"]).stat().st_mode & 0o777 == 0o600
    assert httpx.post(f"{up.facts['api']}/flows/filter", trust_env=False).status_code == 401
    password = up.auth.partition(":")[2]
    assert password not in up.up.out() + up.up.err()
    assert not any(password in " ".join(each.cmdline()) for each in up.processes())
    assert "is up already" in up.run("up", "--port", "0", code=1).err()


def test_a_local_run_finds_the_server(up):
    done = up.run("run", "builtin:tcn", "--engines", "eager", "--name", "local", *QUICK)
    assert "embedded" not in done.err()
    (run,) = up.api.runs(flow_runs={"name": {"like_": "race local"}})
    assert run["state_type"] == "COMPLETED"


def test_a_form_is_taken_at_its_first_try_while_others_write(up):
    path = f"deployments/{up.api.get('deployments/name/race/race')['id']}"
    run = {"state": {"type": "PENDING"}}

    def submit():
        made = [up.api.client.post(f"{path}/create_flow_run", json=run) for _ in range(4)]
        parameters = up.api.get(path)["parameters"]
        return made, up.api.client.patch(path, json={"parameters": parameters})

    with ThreadPoolExecutor() as pool:
        submitting = pool.submit(submit)
        while not submitting.done():
            up.api.post("flows/", name=uuid.uuid4().hex)
    made, edited = submitting.result()
    for reply in made:
        up.api.ask("DELETE", f"flow_runs/{reply.raise_for_status().json()['id']}")
    assert edited.status_code == 204


def test_a_run_from_the_form_shows_its_table(up, page, tmp_path):
    page.goto(f"/v2/deployments/deployment/{up.api.get('deployments/name/race/race')['id']}/run")
    expect(page.get_by_text("Seconds of timing for each contestant.")).to_be_visible()
    expect(page.get_by_label("Target")).to_have_value("builtin:tcn")
    expect(page.get_by_text("intel installs up to 7 GB")).to_be_visible()
    assert "Field (Optional)" not in page.locator("main").inner_text()
    assert page.locator("main").bounding_box()["height"] < 2500
    page.get_by_label("Run Name").fill("my own name")
    page.get_by_label("Budget").fill("0.5")
    page.screenshot(path=tmp_path / "form.png")
    page.wait_for_timeout(3000)  # the form takes in its values after a pause
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text("scheduled to start now")).to_be_visible()
    page.goto("/api/health")  # drawing the UI without a GPU would take a core meanwhile
    (run,) = until(lambda: up.api.runs(deployments={"name": {"any_": ["race"]}}))
    assert [run["parameters"]["suite"][key] for key in ("budget", "timeout")] == [0.5, 599]
    assert up.api.ended(run["id"], 600)["type"] == "COMPLETED"
    assert up.api.get(f"flow_runs/{run['id']}")["name"] == "my own name"

    graph = dict(up.api.get(f"flow_runs/{run['id']}/graph-v2")["nodes"])
    after = {n["label"]: {graph[p["id"]]["label"] for p in n["parents"]} for n in graph.values()}
    assert after["export-pte builtin:tcn"] == {"prepare builtin:tcn"}
    assert "export-pte builtin:tcn" in after["dispatch to cpu"]
    assert after["aggregate"] == {"wait for the hosts"}
    page.goto(f"/v2/runs/flow-run/{run['id']}")
    page.get_by_role("tab", name="Artifacts").click()
    expect(page.get_by_role("link", name="PROGRESS")).to_be_visible()
    page.screenshot(path=tmp_path / "run.png")
    page.get_by_role("link", name="Results of run").click()
    rows = modelrace.results(up.facts["store"]).query("pool == 'cpu'")
    assert list(rows.status) == ["ok"] * 5
    for engine in rows.engine:
        expect(page.get_by_role("cell", name=engine, exact=True).first).to_be_visible()
    expect(
        page.get_by_text("the pool gpu has no worker").or_(page.get_by_text("gpu: ")).first
    ).to_be_visible()
    page.screenshot(path=tmp_path / "results.png")


def test_edits_outlast_registering_again(up, page):
    race, nightly = (up.api.get(f"deployments/name/{n}") for n in ("race/race", "nightly/sample"))
    page.goto(f"/v2/deployments/deployment/{race['id']}")
    page.get_by_role("button", name="Schedule", exact=True).click()
    page.get_by_role("tab", name="Cron").click()
    page.get_by_role("dialog").locator("input[name*=cron]").fill("0 0 29 2 *")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.goto("/api/health")
    up.api.ask("DELETE", f"deployments/{nightly['id']}/schedules/{nightly['schedules'][0]['id']}")
    (automation,) = up.api.post("automations/filter")
    up.api.ask("PATCH", f"automations/{automation['id']}", {"enabled": False})

    up.run("deploy")
    again = up.api.get(f"deployments/{race['id']}")
    assert again["parameters"] == race["parameters"]
    assert [each["schedule"]["cron"] for each in again["schedules"]] == ["0 0 29 2 *"]
    assert up.api.get(f"deployments/{nightly['id']}")["schedules"] == []
    assert not up.api.get(f"automations/{automation['id']}")["enabled"]


def test_deploying_a_suite_again_changes_only_what_is_given_of_its_schedule(up):
    (up.folder / "mine.yaml").write_text("target: builtin:tcn")
    for flags in (["--cron", "0 0 29 2 *"], ["--timezone", "Asia/Tokyo"]):
        up.run("deploy", "--suite", "mine.yaml", *flags)
    (own,) = up.api.get("deployments/name/nightly/mine")["schedules"]
    assert (own["schedule"]["cron"], own["schedule"]["timezone"]) == ("0 0 29 2 *", "Asia/Tokyo")


def test_cancelling_in_the_ui_leaves_no_process(up, page):
    suite = {"models": [{"target": "builtin:tcn"}], "engines": ["eager"], "pools": ["cpu"]}
    before = set(Path(up.facts["store"]).glob("logs/*/cpu/run.log"))
    run = up.api.start("race/race", suite=suite | {"budget": 600})
    (log,) = until(lambda: set(Path(up.facts["store"]).glob("logs/*/cpu/run.log")) - before)
    until(lambda: "benchmark: process 1" in log.read_text())
    page.goto(f"/v2/runs/flow-run/{run}")
    page.get_by_role("button", name="Open menu").click()
    page.get_by_role("menuitem", name="Cancel").click()
    page.get_by_role("button", name="Cancel Flow Run").click()
    until(lambda: {each.pid for each in up.processes()} <= up.idle, 90)
    assert up.api.ended(run)["type"] == "CANCELLED"


def test_it_stops_cleanly_even_mid_run(up):
    up.api.start("race/race")
    until(lambda: any("boot.py" in " ".join(each.cmdline()) for each in up.processes()))
    up.up.send_signal(signal.SIGINT)
    assert up.up.wait(90) == 0 and "Traceback" not in up.up.err()
    until(lambda: not up.processes(), 10)
    assert not is_listening(httpx.URL(up.facts["api"]).port)
    assert "modelrace up" in up.run("run", "builtin:tcn", "--fleet", code=2).err()
