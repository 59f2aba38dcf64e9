import json
import subprocess
import sys

import nbformat
from nbclient import NotebookClient

import modelrace
from support import ROOT

AFTERWARDS = """
assert model.training and model.layers[0].weight.grad is not None
right = model.eval()(points[400:]).argmax(1) == labels[400:]
assert set(rows.accuracy) == {right.sum().item() / 200}
modelrace.ship("eager", engine="eager")
"""


def test_the_example_notebook_races_and_ships_a_class_from_one_of_its_cells(
    prefect_database, tmp_path, monkeypatch
):
    prefect_database(home := tmp_path / "prefect")
    monkeypatch.setenv("PREFECT_HOME", str(home))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "examples/notebook.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(AFTERWARDS))
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()

    *progress, shown = notebook.cells[3].outputs
    lines = "".join(output.text for output in progress).splitlines()
    assert any("benchmark: process 1" in line for line in lines)
    assert [line for line in lines if not line.startswith("[")] == []
    assert "erdict" in shown.data["text/html"]
    assert "latency_p50_ms" in notebook.cells[5].outputs[0].data["text/html"]

    rows = modelrace.results(tmp_path / "modelrace-store").set_index("contestant")
    assert list(rows.status) == ["ok"] * 3
    assert set(rows.model) == {"Classifier"}
    assert rows.export_method["torchscript"] == "script"
    assert json.loads((tmp_path / "deploy/manifest.json").read_text())["model"] == "Classifier"
    subprocess.run([sys.executable, "predict.py"], cwd=tmp_path / "eager", check=True)
