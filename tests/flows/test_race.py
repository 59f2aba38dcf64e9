import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modelrace
from modelrace.runner.host import available_cores
from modelrace.spec.arrays import read_arrays
from support import quick_race, records, wait_for


@pytest.fixture(scope="module")
def rows(tcn_store):
    return {row["engine"]: row for row in records(pd.read_parquet(tcn_store / "results"))}


def test_all_default_engines_are_ok_on_the_tcn(rows):
    assert set(rows) == {"eager", "torchscript", "executorch", "openvino", "onnxruntime"}
    assert sorted(row["rank"] for row in rows.values()) == [1, 2, 3, 4, 5]
    for row in rows.values():
        assert (row["status"], row["reason"], row["weights"]) == ("ok", None, "random")
        assert (row["device"], row["threads"]) == ("cpu", available_cores())
        assert row["precision"] == row["weight_dtype"] == row["compute_precision"] == "fp32"
        assert row["input_shapes"] == "[[1, 10, 5]]"
        assert row["control_id"] == rows["eager"]["contestant_id"]
        assert row["speedup_low"] <= row["speedup"] <= row["speedup_high"]
        assert row["mean_abs_diff"] <= row["max_abs_diff"] < 1e-4
        assert json.loads(row["versions"])["torch"] == rows["eager"]["engine_version"]
        assert row["accuracy"] is row["ttft_ms"] is row["latency_p99_ms"] is None
    assert rows["torchscript"]["export_method"] == "script"
    assert 0.5 < rows["executorch"]["delegated_share"] <= 1


def test_figures_follow_from_the_raw_samples(rows, tcn_store):
    samples = pd.read_parquet(tcn_store / "samples").query("kept")
    for row in rows.values():
        own = samples[samples.contestant_id == row["contestant_id"]]
        assert len(own) == row["samples"] == 80
        assert own.process.nunique() == row["processes"] >= 4
        assert row["latency_p50_ms"] == pytest.approx(own.latency_ms.median())
        assert row["latency_p90_ms"] == pytest.approx(own.latency_ms.quantile(0.9))
        assert row["throughput_per_s"] == pytest.approx(1000 / own.latency_ms.mean())
        assert row["gflops_per_s"] == pytest.approx(row["flops"] / row["latency_p50_ms"] / 1e6)
        assert row["latency_change_pct"] == pytest.approx(100 / row["speedup"] - 100)


def test_sizes_and_costs(rows, tcn_store):
    eager, openvino = rows["eager"], rows["openvino"]
    assert eager["macs"] == 10 * 32 * (5 * 3 + 5 + 5 * 32 * 3) + 32 * 5
    assert 4 * eager["params"] < eager["artifact_bytes"] < 4 * eager["params"] + 4096
    ir = sum(file.stat().st_size for file in Path(openvino["artifact_uri"]).glob("model.*"))
    assert openvino["artifact_bytes"] == ir
    assert openvino["size_change_pct"] == pytest.approx(100 * ir / eager["artifact_bytes"] - 100)
    modules = modelrace.results(tcn_store, table="modules")
    assert modules[modules.depth == 1].macs.sum() == eager["macs"]


def test_runtimes_without_torch_dont_carry_its_memory(rows):
    for engine in ("openvino", "executorch", "onnxruntime"):
        assert rows[engine]["peak_rss_bytes"] < 0.6 * rows["eager"]["peak_rss_bytes"]


def test_parity_inputs_differ_in_sign_and_scale(rows):
    folder = Path(rows["eager"]["snapshot_uri"])
    example, *probes = (read_arrays(file)[0] for file in sorted(folder.glob("inputs-*.npz")))
    assert len(probes) == rows["openvino"]["parity_inputs"] >= 4
    assert not any(np.array_equal(probe, example) for probe in probes)
    assert any((probe > 0).all() for probe in probes)
    assert any((probe < 0).all() for probe in probes)
    assert max(map(np.std, probes)) > 100 * min(map(np.std, probes))


def test_prefect_records_each_task(race_on_server, with_tcn_exports):
    from prefect.client.orchestration import get_client

    race_on_server("builtin:tcn")
    expected = {"prepare", "script", "export-pte", "convert-ov", "export-onnx"}
    expected |= {"resolve-host", "compile-cache", "verify", "benchmark", "aggregate"}
    with get_client(sync_client=True) as client:

        def completed():
            pages = (client.read_task_runs(offset=offset) for offset in range(0, 4000, 200))
            return {t.name.split()[0] for page in pages for t in page if t.state.is_completed()}

        wait_for(lambda: completed() >= expected, 60)


def test_a_second_run_exports_nothing_and_times_afresh(rows, tcn_store, store):
    shutil.copytree(tcn_store, store)
    before = {file: file.read_bytes() for file in store.rglob("*") if file.is_file()}
    del before[store / "index/results.parquet"]
    again = quick_race("builtin:tcn", store)
    assert all(row["artifact_cached"] and row["status"] == "ok" for row in again.values())
    assert all(again[e]["latency_p50_ms"] != rows[e]["latency_p50_ms"] for e in rows)
    assert all(file.read_bytes() == data for file, data in before.items())
    assert modelrace.results(store).run_id.nunique() == 2


def test_a_suite_sweeps_batch_sizes_and_threads(server, store, tmp_path):
    suite = tmp_path / "suite.yaml"
    suite.write_text(
        "target: builtin:tcn\nengines: openvino\nbatch_size: [1, 3]\nthreads: [1, 999]"
    )
    frame = modelrace.run(suite, store=store, runs=4, warmup=1)
    found = {(r.batch_size, r.input_shapes, r.threads, r.status) for r in frame.itertuples()}
    assert found == {
        (batch, f"[[{batch}, 10, 5]]", threads, status)
        for batch in (1, 3)
        for threads, status in [(1, "ok"), (999, "skipped")]
    }
    assert (len(frame), frame.race_id.nunique(), frame.run_id.nunique()) == (8, 4, 1)
    ok = frame[frame.status == "ok"]
    assert list(ok.throughput_per_s * ok.latency_mean_ms) == pytest.approx(
        list(ok.batch_size * 1e3)
    )


def test_the_embedded_server_is_not_asked_for_a_cancellation_during_a_race(
    race_on_server, monkeypatch
):
    asked = []
    monkeypatch.setattr("modelrace.orchestration.supervision._ASK_EVERY_S", 0.05)
    monkeypatch.setattr(
        "modelrace.orchestration.supervision._interrupt_if_cancelled", lambda: asked.append(1)
    )
    assert race_on_server("builtin:tcn", engines="eager")["eager"]["status"] == "ok"
    assert not asked


def test_ctrl_c_while_a_finished_race_is_stored_doesnt_lose_it(race, store, monkeypatch):
    from modelrace.pipeline import aggregate

    def interrupted(*arguments, samples=aggregate._samples):
        signal.raise_signal(signal.SIGINT)
        return samples(*arguments)

    monkeypatch.setattr(aggregate, "_samples", interrupted)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            race("builtin:tcn", engines="eager")
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, usual)
    assert list(modelrace.results(store).status) == ["ok"]
