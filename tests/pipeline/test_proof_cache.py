"""A proof is reused only while all that it rests on is the same. A time never is."""

import json

from modelrace.report.verdict import verdict
from support import EDGES, ZOO

PLAIN = {"target": f"{ZOO}:Plain", "input_shape": "2,4", "engines": "torchscript", "threads": 1}
PROOF = ("status", "evidence", "parity_inputs", "max_abs_diff", "mean_abs_diff", "max_rel_diff")


def test_a_second_race_reuses_the_proof_and_shows_the_first_speed_up(race, store, monkeypatch):
    monkeypatch.setattr("modelrace.race.noise.Load.disturbs", lambda *_: False)
    first = race(**PLAIN)["torchscript"]
    rows = race(**PLAIN)
    second = rows["torchscript"]
    assert [row["proof_cached"] for row in (first, second, rows["eager"])] == [False, True, False]
    assert [second[column] for column in PROOF] == [first[column] for column in PROOF]
    (manifest,) = store.glob("artifacts/proof/*/manifest.json")
    kept = json.loads(json.loads(manifest.read_text())["facts"]["verified"])
    assert (kept["call_ms"], kept["load_ms"]) == (0, 0)

    assert (first["earlier_races"], second["earlier_races"]) == (None, 1)
    assert second["earlier_speedup_min"] == second["earlier_speedup_max"] == first["speedup"]
    spread = {"earlier_races": 3, "earlier_speedup_min": 2.88, "earlier_speedup_max": 3.42}
    won = [second | spread | {"rank": 1, "tied_with_best": True}, rows["eager"] | {"rank": None}]
    assert "In 3 earlier races on this host, torchscript gave 2.88x to 3.42x." in verdict(won)

    assert not race(**PLAIN, tolerance=1e-5)["torchscript"]["proof_cached"]
    other = race(**PLAIN | {"input_shape": "2,4:float32:0..1"})["torchscript"]
    assert not (other["proof_cached"] or other["earlier_races"])
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    assert not race(**PLAIN)["torchscript"]["proof_cached"]
    monkeypatch.delenv("ONEDNN_MAX_CPU_ISA")
    monkeypatch.setattr("platform.node", lambda: "another-host")
    other = race(**PLAIN)["torchscript"]
    assert other["artifact_cached"] and not (other["proof_cached"] or other["earlier_races"])


def test_a_fault_is_not_kept(race, store):
    row = race(f"{EDGES}:ClippedWhenTraced", input_shape="1,4", engines="torchscript")[
        "torchscript"
    ]
    assert (row["status"], row["proof_cached"]) == ("mismatch", False)
    kept = [json.loads(file.read_text()) for file in store.glob("artifacts/proof/*/manifest.json")]
    assert not any(json.loads(each["facts"]["verified"])["parity"]["problem"] for each in kept)
