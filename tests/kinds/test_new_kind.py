"""A kind is added by putting its folder in a copy of modelrace, and changing no other file."""

import shutil
from pathlib import Path

import pytest

from support import OWN, QUICK, copy_package, finish_cli, predictions, start_cli

ENGINES = ("eager", "torchscript", "openvino")


@pytest.fixture(scope="module")
def raced(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("new-kind")
    added = copy_package(folder / "site") / "kinds/forecasting"
    shutil.copytree(Path(__file__).with_name("forecasting"), added)
    lines = [f"{n} {n + 2} {n + 4} -> {n + 6}" for n in range(7)]
    (folder / "dev.series").write_text("\n".join([*lines, "1 2 4 -> 9"]))
    variables = {"PYTHONPATH": str(folder / "site"), "PREFECT_API_URL": server}
    variables["MODELRACE_STORE"] = str(folder / "store")
    arguments = ["--task", "time-series-forecasting", "--data", folder / "dev.series", *QUICK]
    arguments += ["--engines", ",".join(ENGINES), "--precision", "fp32,int8", "--gate", 0.9]
    rows = finish_cli("run", f"{OWN}:Extrapolates", *arguments, **variables)
    return {row["contestant"]: row for row in rows}, variables


def test_it_is_raced_and_scored_by_its_own_metric(raced):
    rows, variables = raced
    for row in map(rows.get, ENGINES):
        assert (row["status"], row["task"]) == ("ok", "time-series-forecasting")
        assert (row["metric"], row["score"], row["accuracy_samples"]) == ("worst-error", 3, 8)
    int8 = rows["openvino-int8"]
    assert (int8["status"], int8["recipe"], int8["gate_measure"]) == ("ok", "weights", "score")
    artifact = Path(rows["openvino"]["artifact_uri"])
    files = [
        artifact / graph / name
        for graph in ("encoder", "head")
        for name in ("model.xml", "model.bin")
    ]
    assert rows["openvino"]["artifact_bytes"] == sum(file.stat().st_size for file in files)
    shown = start_cli("report", "--format", "markdown", **variables).communicate()[0]
    assert "worst error" in shown and "series/s" in shown


@pytest.mark.parametrize("engine", ENGINES)
def test_it_is_shipped_with_its_own_pre_and_post_processing(raced, engine, tmp_path):
    finish_cli("ship", "--engine", f"{engine}-fp32", "--to", tmp_path / "out", **raced[1])
    assert predictions(tmp_path / "out", "1 3 5", "9 9 8") == [{"forecast": 7}, {"forecast": 7}]
