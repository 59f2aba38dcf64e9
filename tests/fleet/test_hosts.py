"""A coordinator and workers that share nothing but a Prefect API and a bucket."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import fsspec
import numpy as np
import pandas as pd
import pytest
import torch

import modelrace
from detectors import write_hub_detector, write_shapes
from encoders import write_beir, write_encoder
from rig import AUTH, FINAL, until
from support import QUICK, RGB, ROOT, write_decoder, write_images
from transcribers import write_clips, write_whisper

NET = """
import json, os
import torch
from layers import head

def build():
    print("built from", __file__, "with", os.environ["AWS_SECRET_ACCESS_KEY"])
    return head(json.load(open("settings/net.json"))["classes"])

def hits(output, label):
    return float(output.argmax() == label)
"""
TINY = {"models": [{"target": "builtin:tcn"}], "engines": ["eager"], "runs": 4, "warmup": 1}


@pytest.fixture(scope="module")
def hosts(fleet):
    names = ("coordinator", "cpu", "pi5")
    return dict(zip(names, fleet.workers(*names), strict=True))


def write_project(folder):
    """A model that is right on 15 of its 20 samples, but only with its checkpoint."""
    (folder / "net.py").write_text(NET)
    (folder / "layers.py").write_text("import torch\nhead = lambda n: torch.nn.Linear(4, n, False)")
    (folder / "settings").mkdir()
    (folder / "settings/net.json").write_text('{"classes": 4}')
    (folder / "diary.txt").write_text("private")
    torch.save({"weight": torch.eye(4)}, folder / "best [1].pt")
    x = np.random.default_rng(0).normal(size=(20, 4)).astype(np.float32)
    np.savez(folder / "val.npz", x=x, y=(x.argmax(1) + (np.arange(20) < 5)) % 4)


def test_a_model_that_only_the_submitter_has_races_on_each_host(fleet, hosts):
    submitter = fleet.machine("submitter", MODELRACE_STORE=fleet.store)
    write_project(submitter.folder)
    files = ["--weights", "best [1].pt", "--data", "val.npz", "--metric", "net.py:hits"]
    pools = ["--fleet", "--pools", "cpu,pi5,gpu", "--engines", "openvino"]
    rows = submitter.rows("run", "net.py:build", *files, *pools, *QUICK)
    by_id = {row["contestant_id"]: row for row in rows}
    s3 = fsspec.filesystem("s3", use_listings_cache=False)
    for pool in ("cpu", "pi5"):
        own = [row for row in rows if row["pool"] == pool]
        assert {row["engine"]: (row["status"], row["score"]) for row in own} == dict.fromkeys(
            ["eager", "openvino"], ("ok", 0.75)
        )
        assert {by_id[row["control_id"]]["pool"] for row in own} == {pool}
        assert all(s3.exists(f"{row['artifact_uri']}/manifest.json") for row in own)
        log = s3.read_text(by_id[own[0]["control_id"]]["log_uri"])
        assert f"built from {hosts[pool].home}" in log and str(submitter.home) not in log
    absent = [row for row in rows if row["pool"] == "gpu"]
    assert {(row["status"], row["device"]) for row in absent} == {("skipped", "cuda")}
    assert all("pool gpu has no worker" in row["reason"] for row in absent)
    assert not fleet.api.unfinished("gpu")

    stored = pd.read_parquet(f"{fleet.store}/results").query(f"run_id == '{rows[0]['run_id']}'")
    assert sorted(stored.contestant_id) == sorted(by_id)
    shown = fleet.machine("reader").run("report", "--store", fleet.store).out()
    assert shown.count("speed-up (95%)") == 1
    assert "cpu: " in shown and "pi5: " in shown and shown.lower().count("verdict") == 2

    names = s3.find(fleet.store)
    assert not [name for name in names if "diary" in name or "/orders/" in name]
    told = [*map(s3.cat_file, names), stored.to_json().encode()]
    told += [
        json.dumps(fleet.api.post(f"{kind}/filter")).encode() for kind in ("logs", "flow_runs")
    ]
    for secret in (os.environ["AWS_SECRET_ACCESS_KEY"], AUTH.partition(":")[2]):
        assert not any(secret.encode() in text for text in told)


def test_hub_folders_a_corpus_and_an_export_of_ones_own_travel(fleet, hosts):
    submitter = fleet.machine("author", MODELRACE_STORE=fleet.store)
    write_decoder(submitter.folder / "tiny", "GPT2")
    write_project(submitter.folder)
    layer = torch.nn.Linear(4, 4, False)
    layer.weight.data = torch.eye(4)
    torch.jit.script(layer).save(submitter.folder / "deployed.pt")
    own = {"target": "net.py:build", "weights": "best [1].pt", "artifact": "deployed.pt"}
    models = [{"target": "hf:tiny", "new_tokens": 3}, own | {"input_shape": [1, 4]}]
    write_encoder(submitter.folder / "bert")
    write_beir(submitter.folder / "beir", ["ada", "bo left", "cy"], ["bo left"], [(0, 1, 1)])
    models.append({"target": "hf:bert", "data": "beir"})
    (submitter.folder / "both.yaml").write_text(json.dumps(TINY | {"models": models}))
    rows = submitter.rows("run", "both.yaml", "--pools", "cpu")
    assert {(row["contestant"], row["status"], row["output_tokens"]) for row in rows} == {
        ("eager", "ok", 3),
        ("eager", "ok", None),
        ("torchscript:deployed.pt", "ok", None),
    }
    (embedder,) = (row for row in rows if row["task"] == "sentence-embedding")
    assert (embedder["metric"], embedder["score"]) == ("ndcg", 1) and embedder["preprocess_ms"] > 0


def test_images_and_recordings_travel_with_the_files_that_name_them(fleet, hosts):
    submitter = fleet.machine("listener", MODELRACE_STORE=fleet.store)
    write_hub_detector(submitter.folder / "detr", "Yolos")
    write_shapes(submitter.folder / "shapes", 4)
    write_whisper(submitter.folder / "whisper")
    clips = write_clips(submitter.folder, ["go home", "at nine"])
    lines = (f"../{clip.relative_to(submitter.folder)},go home" for clip in clips)
    (submitter.folder / "shapes/clips.csv").write_text("\n".join(["path,text", *lines]))
    models = [
        {"target": "hf:detr", "data": "shapes/yolo/data.yaml"},
        {"target": "hf:whisper", "data": "shapes/clips.csv", "new_tokens": 4},
    ]
    (submitter.folder / "both.yaml").write_text(json.dumps(TINY | {"models": models}))
    rows = submitter.rows("run", "both.yaml", "--pools", "cpu")
    found = {(row["metric"], row["status"], row["accuracy_samples"]) for row in rows}
    assert found == {("map", "ok", 4), ("wer", "ok", 2)}


def test_a_schedule_fires_on_files_that_have_since_been_deleted(fleet, hosts):
    submitter = fleet.machine("scheduler")
    write_project(submitter.folder)
    suite = {**TINY, "models": ["net.py:build"], "name": "scheduled", "pools": ["pi5"]}
    suite |= {"weights": "best [1].pt", "data": "val.npz"}
    (submitter.folder / "mine.yaml").write_text(json.dumps(suite))
    when = datetime.now(UTC) + timedelta(seconds=150) + timedelta(hours=9)
    cron = ["--cron", f"{when.minute} {when.hour} * * *", "--timezone", "Asia/Tokyo"]
    submitter.run("deploy", "--suite", "mine.yaml", *cron)
    shutil.rmtree(submitter.home)
    mine = {"name": {"any_": ["mine"]}}
    (run,) = until(lambda: [r for r in fleet.api.runs(deployments=mine) if r["start_time"]])
    assert run["auto_scheduled"] and fleet.api.ended(run["id"])["type"] == "COMPLETED"
    rows = modelrace.results(fleet.store).query("model == 'scheduled'")
    assert [*zip(rows.pool, rows.accuracy, strict=True)] == [("pi5", 0.75)]


def test_of_three_missed_nights_one_measures(fleet, hosts):
    suite = {**TINY, "name": "missed", "pools": ["cpu"]}
    fleet.api.ask("PATCH", "work_pools/coordinator", {"is_paused": True})
    nights = []
    for days in (3, 2, 1):
        due = {"scheduled_time": (datetime.now(UTC) - timedelta(days=days)).isoformat()}
        state = {"type": "SCHEDULED", "state_details": due}
        nights.append(fleet.api.start("nightly/sample", state, suite=suite))
    fleet.api.ask("PATCH", "work_pools/coordinator", {"is_paused": False})
    assert [fleet.api.ended(run)["name"] for run in nights] == ["Skipped", "Skipped", "Completed"]
    assert len(modelrace.results(fleet.store).query("model == 'missed'")) == 1


def test_training_goes_to_the_pool_of_its_device(fleet, hosts):
    submitter = fleet.machine("trainer", MODELRACE_STORE=fleet.store)
    write_images(submitter.folder / "colours", RGB, count=8)
    (submitter.folder / "net.py").write_text(
        "from torch import nn\nbuild = lambda: nn.Sequential(nn.Flatten(), nn.Linear(192, 3))"
    )
    models = [
        {"target": "net.py:build", "name": device, "train": {"device": device, "epochs": 5}}
        for device in ("cpu", "cuda")
    ]
    suite = {**TINY, "models": models, "data": "colours", "pools": ["pi5"]}
    (submitter.folder / "train.yaml").write_text(json.dumps(suite))
    trained, untrained = submitter.rows("run", "train.yaml")
    assert (trained["pool"], trained["weights"], trained["accuracy"]) == ("pi5", "trained", 1)
    assert untrained["status"] == "skipped" and "pool gpu" in untrained["reason"]
    (run,) = fleet.api.runs(flow_runs={"name": {"like_": "train on"}})
    assert (run["work_pool_name"], run["state_type"]) == ("cpu", "COMPLETED")
    assert len(modelrace.results(fleet.store, table="training")) == 5


def test_a_run_cant_allow_itself_to_unpickle(fleet, hosts):
    folder, marker = hosts["coordinator"].folder, hosts["coordinator"].home / "ran"

    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(marker),)

    torch.save(Payload(), folder / "payload.pt", _use_new_zipfile_serialization=False)
    worker = {"pid": hosts["coordinator"].worker.pid, "folder": str(folder)}
    forged = {"MODELRACE_WORKER": json.dumps(worker | {"trust": {"allow_pickle": True}})}
    known = fleet.api.get("deployments/name/race/race")
    start = f"deployments/{known['id']}/create_flow_run"
    suite = {**TINY, "weights": "payload.pt"}
    run = fleet.api.post(start, parameters={"suite": suite | {"allow_pickle": True}})
    assert "A suite can't set allow_pickle" in fleet.api.ended(run["id"])["message"]
    run = fleet.api.post(start, parameters={"suite": suite}, job_variables={"env": forged})
    assert "--allow-pickle" in fleet.api.ended(run["id"])["message"]
    assert not marker.exists()


def test_deploying_again_changes_nothing_and_plain_prefect_agrees(fleet, hosts):
    def registered():
        keys = ("id", "name", "entrypoint", "work_pool_name", "paused", "description", "tags")
        return sorted(
            [*(str(each[key]) for key in keys), str([s["schedule"] for s in each["schedules"]])]
            for each in fleet.api.post("deployments/filter")
        )

    before, admin = registered(), fleet.machine("admin")
    assert admin.rows("deploy")[-1]["name"] == fleet.store
    assert registered() == before and len(fleet.api.post("automations/filter")) == 1
    admin.run("--no-prompt", "deploy", "--all", module="prefect", cwd=ROOT)
    sample = fleet.api.get("deployments/name/nightly/sample")
    fleet.api.post(f"deployments/{sample['id']}/pause_deployment")
    assert registered() == before
    parameters = json.dumps({"suite": {**TINY, "name": "plain"}})
    admin.run("deployment", "run", "race/race", "--params", parameters, module="prefect")
    (run,) = until(lambda: fleet.api.runs(flow_runs={"name": {"like_": "race plain"}}))
    assert fleet.api.ended(run["id"])["type"] in FINAL
    assert list(modelrace.results(fleet.store).query("model == 'plain'").status) == ["ok"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="this host has the hardware")
def test_a_host_without_the_hardware_doesnt_join(fleet):
    refused = fleet.machine("laptop").run("worker", "--pool", "gpu", code=1)
    assert "no CUDA device" in refused.err()


def test_a_host_without_the_store_or_the_password_doesnt_join(fleet):
    laptop = fleet.machine("laptop")
    refused = laptop.run("worker", "--pool", "spare", "--store", "s3://no-such-bucket", code=1)
    assert "Can't write to the store s3://no-such-bucket" in refused.err()
    refused = laptop.run("worker", "--pool", "spare", code=1, PREFECT_API_AUTH_STRING="not:this")
    assert "Set PREFECT_API_AUTH_STRING" in refused.err()
    assert fleet.api.client.get("work_pools/spare").status_code == 404
