import json

import numpy as np
import pytest
import torch

import modelrace
import own_models
from modelrace import BadInput
from support import hosts_looked_up, predictions, snapshot_of, statuses, write_points


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    torch.manual_seed(0)
    model, batch = own_models.Corners().eval(), torch.export.Dim("batch", max=64)
    exported = torch.export.export(model, (torch.zeros(2, 8),), dynamic_shapes=({0: batch},))
    torch.export.save(exported, file := tmp_path_factory.mktemp("programs") / "corners.pt2")
    return model, file


def test_a_saved_program_races_on_every_engine_and_ships_without_its_file(
    race, store, program, tmp_path
):
    model, file = program
    (copy := tmp_path / "Corners.PT2").write_bytes(file.read_bytes())
    rows = race(copy)
    assert (len(rows), set(statuses(rows).values())) == (5, {"ok"})
    assert (rows["eager"]["model"], rows["eager"]["input_shapes"]) == ("Corners.PT2", "[[2, 8]]")
    assert rows["eager"]["macs"] == 2 * (8 * 16 + 16 * 16 + 16 * 3)
    copy.unlink()
    folder = modelrace.ship(tmp_path / "shipped", engine="openvino", store=store)
    np.save(tmp_path / "x.npy", np.eye(2, 8, dtype="f"))
    (answer,) = predictions(folder, tmp_path / "x.npy")
    assert np.allclose(answer["output"], model(torch.eye(2, 8)).detach(), atol=1e-5)
    assert json.loads((folder / "manifest.json").read_text())["model"] == "Corners.PT2"
    assert hosts_looked_up(folder, tmp_path) == ""


def test_it_takes_data_and_a_factory_may_return_its_module(race, program, tmp_path):
    options = {"data": write_points(tmp_path / "points"), "batch_size": 4, "engines": "eager"}
    code = f"import torch\ndef build(): return torch.export.load('{program[1]}').module()"
    (tmp_path / "net.py").write_text(code)
    for target in (program[1], f"{tmp_path}/net.py:build"):
        assert race(target, **options)["eager"]["accuracy"] == 1


def test_what_is_no_program_is_refused(program, tmp_path):
    (tmp_path / "cut.pt2").write_bytes(program[1].read_bytes()[:500])
    torch.save({"weight": torch.ones(2)}, tmp_path / "weights.pt2")
    for name, words in [("cut", "cut short"), ("weights", "can't load"), ("none", "none.pt2")]:
        with pytest.raises(BadInput, match=words):
            snapshot_of(tmp_path / f"{name}.pt2", tmp_path)


def test_a_program_of_a_fixed_batch_gets_a_tables_rows_in_such_batches(program, tmp_path):
    torch.export.save(torch.export.export(program[0], (torch.zeros(8, 8),)), tmp_path / "net.pt2")
    (tmp_path / "set.csv").write_text("a,b,c,d,e,f,g,h,label\n1,2,3,4,5,6,7,8,2")
    snapshot = snapshot_of(tmp_path / "net.pt2", tmp_path, data=tmp_path / "set.csv")
    assert (snapshot.behaviour.inputs[0].shape, snapshot.scored.samples) == ((8, 8), 1)
