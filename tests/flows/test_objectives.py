"""Tuning, and concurrent requests, in whole races."""

import modelrace
from modelrace.report.terminal import print_results
from support import OWN


def test_tuning_finds_a_faster_setting_and_races_it_afresh(race_on_server, store, capsys):
    rows = race_on_server(
        f"{OWN}:SlowUnlessChannelsLast",
        input_shape="1,3,8,8",
        engines="eager",
        tune=True,
        threads=1,
        runs=8,
    )
    tuned = rows["eager+tuned"]
    assert (tuned["rank"], tuned["tuned"]) == (1, '{"channels_last": true}')
    assert tuned["speedup_low"] > 1
    assert set(modelrace.results(store, table="tuning").stage) == {1, 2, 3}
    print_results(list(rows.values()))
    assert "ship eager+tuned" in capsys.readouterr().out


def test_throughput_adds_concurrent_requests_where_the_runtime_has_them(race, with_tcn_exports):
    from modelrace.runner.host import available_cores

    rows = race("builtin:tcn", engines="openvino,onnxruntime,torchscript", objective="throughput")
    assert {row["status"] for row in rows.values()} == {"ok"}
    assert {name for name in rows if "+" in name} == {
        "openvino+concurrent",
        "onnxruntime+concurrent",
    }
    assert rows["onnxruntime+concurrent"]["requests"] == available_cores()
    assert rows["openvino+concurrent"]["artifact_uri"] == rows["openvino"]["artifact_uri"]
    assert "THROUGHPUT" in rows["openvino+concurrent"]["options"]
