"""Real runs of a model that gets slower, compared, accepted and pruned."""

import json
import os
import shlex
import shutil
from datetime import UTC, datetime, timedelta

import pytest

import modelrace
from modelrace.errors import DamageWarning
from modelrace.history.baselines import History
from modelrace.history.comparison import check
from modelrace.pipeline.contestant_records import read_record
from modelrace.store import artifacts
from modelrace.store.layout import Store
from modelrace.store.tables import run_rows
from modelrace.store.unfinished import in_progress, new_run_id
from support import QUICK

NET = """
from torch import nn

def build():
    return nn.Sequential(*(nn.Conv2d(16, 16, 3, padding=1) for _ in range({layers})))
"""
OPTIONS = {"input_shape": "1,16,32,32", "engines": "torchscript", "threads": 1, "name": "net"}


def night(folder, store, layers):
    (file := folder / "net.py").write_text(NET.format(layers=layers))
    return modelrace.run(f"{file}:build", store=store, runs=4, warmup=1, **OPTIONS).run_id[0]


@pytest.fixture(scope="module")
def nights(server, tmp_path_factory):
    """Two nights with one layer, then one with eight, which has had its rematch."""
    folder = tmp_path_factory.mktemp("nights")
    runs = [night(folder, folder / "store", layers) for layers in (1, 1, 8)]
    found = modelrace.compare(budget=0.3, store=folder / "store")
    return folder, runs, found


@pytest.fixture
def runs(nights, store):
    shutil.copytree(nights[0] / "store", store)
    return nights[1]


@pytest.fixture
def ask(cli, store):
    def ask(*arguments):
        code, out, _ = cli(*arguments, "--store", store, "--json")
        return code, json.loads(out)

    return ask


def test_more_work_is_confirmed_though_eager_slowed_with_it(nights):
    _, runs, found = nights
    slower = found.query("measure == 'latency'")
    assert dict(zip(slower.engine, slower.outcome, strict=True)) == dict.fromkeys(
        ["eager", "torchscript"], "regression"
    )
    assert (slower.low > 2).all() and set(slower.baseline_run_id) == {runs[0]}
    assert all(changed == ["code", "weights"] for changed in slower.changed)


def test_compare_exits_1_on_a_regression_or_with_nothing_to_compare(cli, ask, runs, store):
    code, out, err = cli("compare", "--store", store)
    assert code == 1 and "in a rematch" in out and "regressions" in err
    assert ask("compare", runs[0]) == (1, [])
    code, found = ask("compare", runs[0], runs[1])
    assert code == 0 and {each["outcome"] for each in found} <= {"unchanged", "cleared"}
    assert len(modelrace.results(store, table="rematches")) == 2


def test_accept_moves_the_baseline_of_what_is_named(ask, runs):
    ask("accept", "--engine", "eager", "--note", "more layers")
    code, found = ask("compare")
    assert code == 1
    assert {each["engine"] for each in found if each["outcome"] == "regression"} == {"torchscript"}
    ask("accept")
    assert ask("compare")[0] == 0
    _, points = ask("history", "net", "--engine", "eager")
    assert [(point["run_id"], point["baseline"], point["changed"]) for point in points] == [
        (runs[0], False, []),
        (runs[1], False, []),
        (runs[2], True, ["code", "weights"]),
    ]


def test_a_baseline_that_is_gone_is_unconfirmed_and_undoes_no_earlier_rematch(ask, runs, store):
    shutil.rmtree(store / "artifacts")
    assert {f["outcome"] for f in ask("compare", "--again")[1] if f["low"]} == {"regression"}
    shutil.rmtree(store / "rematches")
    latency = [each for each in ask("compare")[1] if each["measure"] == "latency"]
    assert {each["outcome"] for each in latency} == {"unconfirmed"}
    assert all("the baseline can't be loaded" in each["reason"] for each in latency)


def test_prune_spares_the_baseline_and_every_result(ask, runs, store):
    assert {each["kind"] for each in ask("prune", "--older-than", "0")[1]} == {"proof"}
    before, results = set(store.glob("artifacts/*/[!.]*")), modelrace.results(store)
    ask("accept")
    assert ask("prune") == (0, [])
    would = ask("prune", "--older-than", "0", "--dry-run")[1]
    assert set(store.glob("artifacts/*/[!.]*")) == before
    assert ask("prune", "--older-than", "0")[1] == would
    assert sorted(each["kind"] for each in would) == ["snapshot", "torchscript"]
    assert modelrace.results(store).equals(results)
    left = {folder.name for folder in store.glob("artifacts/*/[!.]*")}
    assert left == {uri.rpartition("/")[2] for uri in results.artifact_uri[-2:]}


def test_a_damaged_file_hides_no_other_run_and_stops_prune(cli, ask, runs, store):
    (file,) = store.glob(f"results/{runs[0]}*")
    file.write_bytes(file.read_bytes()[:500])
    with pytest.warns(DamageWarning, match=file.name):
        assert {point["run_id"] for point in ask("history", "net")[1]} == {*runs[1:]}
        code, _, err = cli("prune", "--older-than", "0", "--store", store)
    assert code == 1 and "is damaged" in err


def test_damage_behind_the_index_is_named_too(ask, runs, store):
    ask("history")
    (file,) = store.glob(f"results/{runs[0]}*")
    stamp = file.stat()
    file.write_bytes(bytes(stamp.st_size))
    os.utime(file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    with pytest.warns(DamageWarning, match=file.name):
        assert ask("compare") == (1, [])


def test_a_model_that_breaks_is_a_regression_and_its_command_breaks_again(
    cli, ask, runs, store, tmp_path
):
    (file := tmp_path / "net.py").write_text("import os\ndef build(): os._exit(3)")
    flags = [part for key, value in OPTIONS.items() for part in ("--set", f"{key}={value}")]
    code, _, err = cli("run", f"{file}:build", *flags, *QUICK, "--compare", "--store", store)
    assert code == 1 and "nothing was measured" in err
    assert {(f["measure"], f["outcome"]) for f in ask("compare")[1]} == {("status", "regression")}
    failed = modelrace.results(store).iloc[-1]
    _, again = ask(*shlex.split(failed.command)[1:])
    assert (again[-1]["model"], again[-1]["reason"]) == ("net", failed.reason)


def test_a_bucket_is_compared_and_pruned_from_a_host_that_has_nothing(
    cli, s3, server, tmp_path, monkeypatch
):
    store = s3()
    for number, layers in enumerate((1, 8)):
        monkeypatch.setenv("MODELRACE_CACHE_DIR", str(tmp_path / f"runner-{number}"))
        night(tmp_path, store, layers)
    found = modelrace.compare(budget=0.3, store=store).query("measure == 'latency'")
    assert list(found.outcome) == ["regression"] * 2
    monkeypatch.setenv("MODELRACE_CACHE_DIR", str(tmp_path / "runner-2"))
    cli("accept", "--store", store)
    for count in (2, 0):
        assert f"in {count} artifacts" in cli("prune", "--older-than", "0", "--store", store)[1]


def test_a_comparison_whose_baseline_is_damaged_fails_until_another_is_accepted(cli, runs, store):
    def compared():
        with pytest.warns(DamageWarning):
            return cli("compare", runs[1], "--store", store)

    (file,) = store.glob(f"results/{runs[0]}*")
    file.write_bytes(file.read_bytes()[:500])
    with pytest.warns(DamageWarning):
        history = History(Store.at(store))
    # This is what run --compare and a scheduled night go by.
    assert file.name in check(history, run_rows(history.store, runs[1]))[1].words
    code, _, err = compared()
    assert code == 1 and f"{file.name}, which is damaged; restore it" in err
    with pytest.warns(DamageWarning):
        cli("accept", runs[1], "--store", store)
    assert compared()[0] == 0


@pytest.mark.parametrize("source", ["def build(:", NET.format(layers=1).replace("16, 16", "3, 3")])
def test_a_run_that_breaks_off_doesnt_get_the_summary_of_the_one_before(
    cli, runs, store, tmp_path, source
):
    cli("accept", "--store", store)
    assert cli("compare", "--store", store)[0] == 0
    (file := tmp_path / "net.py").write_text(source)
    assert cli("run", f"{file}:build", "--input-shape", "1,16,8,8", "--store", store)[0] == 2
    summary = cli("report", "--format", "markdown", "--store", store)[1]
    assert summary.startswith("### The last run failed") and "net.py" in summary
    assert "torchscript" not in summary
    code, _, err = cli("compare", "--store", store)
    assert code == 1 and "broke off" in err
    assert cli("compare", runs[2], "--store", store)[0] == 0


def test_a_summary_starts_with_the_regression_and_names_its_run(cli, runs, store):
    summary = cli("report", "--format", "markdown", "--store", store)[1]
    assert summary.startswith("### Since the baselines")
    assert "+700.0%" in summary and f"Run {runs[2]}" in summary


def test_history_shows_why_a_run_was_accepted(cli, runs, store):
    cli("accept", "--note", "deeper", "--store", store)
    assert "deeper" in cli("history", "net", "--store", store)[1]


def test_prune_spares_what_a_run_in_progress_has_made(ask, runs, store):
    opened = Store.at(store)
    with in_progress(opened, new_run_id(datetime.now(UTC) - timedelta(seconds=1)), "net"):
        made = artifacts.obtain(opened, "openvino", {"for": "this run"}, lambda _: {})
        ask("prune", "--older-than", "0")
        assert made.folder.exists()
    ask("prune", "--older-than", "0")
    assert not made.folder.exists()


def test_a_secret_that_is_an_ordinary_word_harms_no_record(race, store, tmp_path, monkeypatch):
    secrets = {"AWS_ACCESS_KEY_ID": "modelrace", "A_SECRET": "torchscript", "A_TOKEN": "artifacts"}
    for name, value in (secrets | {"HF_TOKEN": "hf_realsecret"}).items():
        monkeypatch.setenv(name, value)
    source = NET.format(layers=1).replace(
        "build():", "build(token):\n    assert token[:3] == 'hf_'"
    )
    (file := tmp_path / "net.py").write_text(source)
    rows = race(f"{file}:build", args={"token": "hf_realsecret"}, **OPTIONS)
    assert rows["torchscript"]["model_args"] == '{"token": "[hidden: HF_TOKEN]"}'
    assert "hf_realsecret" not in str(rows) + next(store.glob("races/*")).read_text()
    record = read_record(Store.at(store), rows["eager"]["race_id"], "torchscript")
    assert record.case.args == record.snapshot.case.args == {"token": "hf_realsecret"}
    assert modelrace.ship(tmp_path / "shipped", engine="torchscript", store=store).exists()
