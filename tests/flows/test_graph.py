"""What Prefect's UI draws of a run: its server's graph of each flow."""

import json
import uuid

import pytest
from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import FlowRunFilter

import modelrace
from support import ZOO, wait_for, write_points


def graph_of(client, run):
    """By name: each step's state, and the steps that have an arrow to it."""
    nodes = dict(client.request("GET", f"/flow_runs/{run}/graph-v2").json()["nodes"])
    name = lambda node: node["label"].rpartition(" / ")[2]  # noqa: E731
    return {
        name(node): (node["state_type"], {name(nodes[each["id"]]) for each in node["parents"]})
        for node in nodes.values()
    }


def settled_graph(name, steps):
    """Tasks' states reach the server a moment after the flow has ended."""
    with get_client(sync_client=True) as client:
        (run,) = client.read_flow_runs(flow_run_filter=FlowRunFilter(name={"any_": [name]}))

        def is_whole():
            states = [state for state, _ in graph_of(client, run.id).values()]
            return len(states) >= steps and {*states} <= {"COMPLETED", "FAILED"}

        wait_for(is_whole)
        return graph_of(client, run.id)


@pytest.fixture(scope="module")
def two_models(server, tmp_path_factory):
    folder, (good, bad) = tmp_path_factory.mktemp("graph"), (uuid.uuid4().hex[:8] for _ in "ab")
    models = [
        {"target": f"{ZOO.with_name('own_models.py')}:Corners", "name": good, "input_shape": "1,8"},
        {"target": f"{ZOO}:SegfaultsWhenTraced", "name": bad, "input_shape": "2,4"},
    ]
    models[0] |= {"data": str(write_points(folder / "points")), "train": {"epochs": 1}}
    suite = {"models": models, "engines": ["torchscript", "openvino"], "runs": 4, "warmup": 1}
    (folder / "two.yaml").write_text(json.dumps(suite))
    modelrace.run(folder / "two.yaml", store=folder / "store")
    return good, bad


def test_each_arrow_is_a_real_dependency_and_a_failed_step_is_red(two_models):
    good = two_models[0]
    expected = {f"train {good}": ("COMPLETED", set())}
    for number, model in enumerate(two_models, 1):
        prepare, exports = f"prepare {model}", {f"script {model}", f"convert-ov {model}"}
        expected[prepare] = ("COMPLETED", {f"train {good}"} if model == good else set())
        expected |= dict.fromkeys(exports, ("COMPLETED" if model == good else "FAILED", {prepare}))
        expected[f"race {number}: {model}"] = ("COMPLETED", {prepare, *exports})
    assert settled_graph(f"race {good} and 1 more", len(expected)) == expected


def test_a_hosts_checks_dont_depend_on_one_another(two_models):
    checks = {f"verify {engine}" for engine in ("eager", "torchscript", "openvino")}
    expected = {
        "resolve-host": set(),
        "compile-cache openvino": {"resolve-host"},
        **{check: {"resolve-host"} for check in checks},
        "verify openvino": {"compile-cache openvino"},
        "evaluate": checks,
        "benchmark": {"evaluate"},
        "aggregate": {"benchmark"},
    }
    graph = settled_graph(f"race 1: {two_models[0]}", len(expected))
    assert graph == {name: ("COMPLETED", before) for name, before in expected.items()}


def test_a_race_is_red_for_a_fault_of_its_own(race_on_server):
    name = uuid.uuid4().hex
    options = {"input_shape": "2,4", "engines": "eager", "runs": 400}
    rows = race_on_server(f"{ZOO}:SegfaultsInTheRace", name=name, **options)
    assert rows["eager"]["status"] == "failed"
    assert settled_graph(f"race {name}", 2)[f"race 1: {name}"][0] == "FAILED"
    states = {step: state for step, (state, _) in settled_graph(f"race 1: {name}", 4).items()}
    assert [step for step, state in states.items() if state == "FAILED"] == ["benchmark"]
