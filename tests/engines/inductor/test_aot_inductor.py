import json
import subprocess
import sys

import numpy as np

import modelrace
from support import ZOO, statuses


def test_it_ships_to_a_host_with_no_compiler_but_not_to_a_lesser_cpu(race, store, tmp_path):
    options = {"input_shape": "2,4", "engines": "aot-inductor", "dynamic": "batch=1..8"}
    row = race(f"{ZOO}:Plain", **options)["aot-inductor"]
    assert (row["status"], row["reason"]) == ("ok", None)
    assert row["compile_ms"] > 10 * row["load_ms"]
    modelrace.ship(to=(folder := tmp_path / "shipped"), engine="aot-inductor", store=store)
    assert not list(folder.rglob("*.pt2"))
    assert row["artifact_bytes"] == sum(
        file.stat().st_size for file in (folder / "package").rglob("*") if file.is_file()
    )

    def run(code):
        bare = {"PATH": str(tmp_path / "nothing")}
        command = [sys.executable, "-c", f"import numpy as np, predict; {code}"]
        return subprocess.run(command, cwd=folder, env=bare, capture_output=True, text=True)

    rows = "np.asfortranarray(np.arange(20, dtype='f4').reshape(5, 4))"
    both = f"[m.answer([x])[0].tolist() for x in ({rows}, {rows}.copy('C'))]"
    done = run(f"m = predict.load(); print({both})")
    assert done.returncode == 0, done.stderr
    by_column, by_row = np.array(json.loads(done.stdout))
    assert len(by_row) == 5 and np.array_equal(by_column, by_row)

    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["settings"]["instructions"].append("avx1024")
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert "a CPU with avx1024" in run("predict.load()").stderr


def test_a_branch_on_values_is_unsupported(race):
    rows = race(f"{ZOO}:BranchesOnSign", input_shape="2,4", engines="aot-inductor")
    assert statuses(rows) == {"eager": "ok", "aot-inductor": "unsupported"}
