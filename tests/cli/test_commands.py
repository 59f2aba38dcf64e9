import json
import shutil
import subprocess
import sys

import pytest

import modelrace
from support import QUICK, ROOT, ZOO, start_cli


def test_the_main_job_on_pretrained_resnet18(prefect_database, tmp_path):
    prefect_database(home := tmp_path / "prefect")
    process = start_cli(
        "run", "timm:resnet18.a1_in1k", *QUICK, cwd=tmp_path, PREFECT_HOME=str(home)
    )
    out, err = process.communicate()
    assert process.returncode == 0, out + err
    assert "11,689,512 parameters, 1.814 GMAC" in out
    assert out.count("erdict") == 1
    *progress, stored = err.splitlines()
    assert all(line.startswith("[") for line in progress), err
    assert stored.startswith("Stored as run")
    frame = modelrace.results(tmp_path / "modelrace-store")
    assert list(frame.status) == ["ok"] * 5
    assert set(frame.weights) == {"pretrained"}
    assert frame.model_revision.str.fullmatch("[0-9a-f]{40}").all()
    logs = "".join(file.read_text() for file in tmp_path.glob("modelrace-store/logs/*/*.log"))
    assert "FutureWarning" in logs
    assert "Warning" not in out + err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run builtin:tcn --engines openvnio", "Did you mean 'openvino'"),
        ("run builtin:tcm", "Did you mean 'tcn'"),
        ("run builtin:tcn --set budgit=1", "Did you mean 'budget'"),
        ("run builtin:tcn --engine openvino", "--engines"),
        ("run builtin:tcn --threads two", "threads"),
        ("run builtin:tcn --store gs://bucket", "folder or an s3://"),
        ("run builtin:tcn --pools coordinator", "only coordinates"),
        ("worker --pool Pi/5", "can't name a pool"),
        ("deploy --cron 0", "Give --suite"),
        ("deploy --suite a.yaml --cron nightly", "not a cron expression"),
        ("deploy --suite a.yaml --timezone Europe/Pariss", "Did you mean 'Europe/Paris'"),
        ("run ~no-such-user/net.py:build --input-shape 1", "no file"),
        ("run resnet18", "not a target"),
        ("run missing.yaml", "No such file"),
        ("run", "TARGET"),
        ("run builtin:tcn --objective speed", "objective"),
        ("run builtin:tcn --gate 99", "gate"),
        ("run builtin:tcn --min-accuracy 80%", "needs --data"),
        ("run builtin:tcn --dynamic bacth", "Did you mean 'batch'"),
        ("run builtin:tcn --dynamic batch=8..1", "rising range"),
        ("run builtin:tcn --dynamic batch,batch=1..2", "two ranges"),
        ("ship --to out", "no store"),
        ("rnu", "run"),
        ("inspect builtin:tcn --top 0", "--top"),
        ("inspect builtin:tcn --batch-size 1,2", "sweep"),
        ("report", "no store"),
        ("doctor --engine eager", "--noise"),
    ],
)
def test_bad_input_exits_2_in_a_line_or_two(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    code, out, err = cli(*arguments.split())
    assert (code, out) == (2, "")
    assert words in err
    assert len(err.splitlines()) <= 2
    assert not list(tmp_path.iterdir())


def test_bad_input_found_inside_the_flow_has_its_traceback_in_the_log_only(server, store):
    arguments = ["builtin:tcn", "--input-shape", "1,3", "--store", store]
    process = start_cli("run", *arguments, PREFECT_API_URL=server)
    out, err = process.communicate()
    assert (process.returncode, out) == (2, "")
    (message,) = (line for line in err.splitlines() if not line.startswith("["))
    assert message.startswith("error: builtin:tcn fails on float32 of shape 1x3")
    assert "Traceback" in next(store.glob("logs/*/run.log")).read_text()


def test_a_mismatch_exits_1_and_is_still_printed_and_stored(cli, server, store):
    target = f"{ZOO}:WrongSecondOutputWhenTraced"
    arguments = [target, "--input-shape", "2,4", "--engines", "torchscript", "--store", store]
    code, out, _ = cli("run", *arguments, *QUICK, "--name", "mine", "--json")
    assert code == 1
    assert [(row["model"], row["status"]) for row in json.loads(out)] == [
        ("mine", "ok"),
        ("mine", "mismatch"),
    ]
    assert cli("report", "--store", store, "--json")[1] == out


def test_the_example_suite_runs(cli, server, store):
    arguments = ["--set", "batch_size=2", "--set", "threads=1", "--engines", "torchscript"]
    code, out, _ = cli("run", ROOT / "examples/suite.yaml", *arguments, *QUICK, "--store", store)
    assert code == 0
    assert out.count("erdict") == 2
    assert "builtin:tcn (random weights), input 2x10x5" in out


def test_report_shows_the_table_and_the_graph_of_a_moved_store(cli, tcn_store, store):
    shutil.copytree(tcn_store, store)
    code, out, _ = cli("report", "--store", store, "--to", store / "report.html")
    assert code == 0
    for heading in ("status", "p50 ms", "speed-up (95%)", "size", "load ms", "memory", "max diff"):
        assert heading in out
    (graph,) = store.glob("artifacts/torchscript/*/graph.txt")
    assert "conv" in graph.read_text()
    graph.write_text(graph.read_text() + "moved")
    assert graph.read_text() in cli("report", "--graph", "--store", store)[1]


def test_inspect_lists_modules_without_writing_anything(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whole, *modules = json.loads(cli("inspect", "builtin:tcn", "--depth", "1", "--json")[1])
    assert whole["inputs"] == [{"name": "series", "shape": [1, 10, 5], "dtype": "fp32"}]
    assert whole["outputs"][0]["shape"] == [1, 5]
    assert [row["module"] for row in modules] == ["blocks", "head"]
    for column in ("params", "macs"):
        assert sum(row[column] for row in modules) == whole[column]
    assert all(row["latency_ms"] > 0 for row in (whole, *modules))

    assert 0 < sum(row["share"] for row in modules) <= 1.05

    _, *top = json.loads(cli("inspect", "builtin:tcn", "--top", "3", "--json")[1])
    latencies = [row["latency_ms"] for row in top]
    assert (len(top), latencies) == (3, sorted(latencies, reverse=True))
    assert "1x10x5" in cli("inspect", "builtin:tcn")[1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("model", "macs"), [("scripted", 24), ("partly_scripted", 36)])
def test_inspect_takes_scripted_modules(cli, model, macs):
    code, out, _ = cli("inspect", f"{ZOO}:{model}", "--input-shape", "2,4", "--json")
    assert (code, json.loads(out)[0]["macs"]) == (0, macs)


def test_doctor_checks_engines_and_notices_a_damaged_store(cli, tcn_store, store):
    shutil.copytree(tcn_store, store)
    code, out, _ = cli("doctor", "--store", store, "--json")
    rows = json.loads(out)
    assert code == 0
    assert {row["kind"] for row in rows} == {"engine", "device", "version", "store"}
    assert [row["status"] for row in rows if row["kind"] == "engine"][:6] == ["ok"] * 6
    assert "format 1, 1 run," in rows[-1]["detail"]
    max((store / "results").iterdir()).write_text("damaged")
    code, out, _ = cli("doctor", "--store", store)
    assert code == 1
    assert "damaged" in out


def test_doctor_races_two_identical_contestants(cli, server, monkeypatch):
    monkeypatch.setattr("modelrace.race.plan.Plan.patience_s", lambda *_: 0.0)
    code, out, _ = cli("doctor", "--noise", "--engine", "openvino")
    assert code == 0
    assert "Two identical contestants (openvino on builtin:tcn) came out" in out


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("from modelrace.cli.app import execute; execute(['--help'])", "torch prefect pandas"),
        (
            "import modelrace; modelrace.run('builtin:tcn', engines='openvino', runs=4)",
            "torch openvino executorch",
        ),
    ],
)
def test_what_the_coordinator_never_imports(server, tmp_path, monkeypatch, code, absent):
    monkeypatch.setenv("PREFECT_API_URL", server)
    check = f"; import sys; assert not set({absent.split()}) & set(sys.modules)"
    done = subprocess.run([sys.executable, "-c", code + check], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
