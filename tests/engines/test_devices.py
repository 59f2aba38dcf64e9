"""Devices and precisions. Only the hardware is faked, never a runtime."""

import numpy as np
import pytest

from modelrace.jobs.devices import require_hardware
from modelrace.jobs.graphs import sources
from modelrace.report.terminal import print_results
from modelrace.runner import host
from modelrace.runner.children import Child
from modelrace.spec.exports import LoadSpec
from modelrace.spec.settings import Setting
from support import ZOO, snapshot_of, statuses

ABSENT = "cuda:99,gpu:99"


def test_an_absent_device_is_a_skipped_row_and_the_control_stays_on_the_cpu(race, capsys):
    rows = race("builtin:tcn", engines="torchscript,openvino,ipex", device=f"{ABSENT},xpu:99")
    control = rows.pop("eager")
    assert (control["status"], control["device"]) == ("ok", "cpu")
    assert {"eager@cuda:99", "openvino@gpu:99", "ipex+optimize@xpu:99"} < set(rows)
    for name, row in rows.items():
        assert (row["status"], row["latency_p50_ms"]) == ("skipped", None)
        assert name.endswith(f"@{row['device']}") and row["device"] in row["reason"]
    print_results([control, *rows.values()])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["p50", "ms", "cpu", "cuda:99", "gpu:99", "xpu:99"] in lines
    assert ["torchscript", "skipped", "skipped"] in lines


def test_onnx_runtimes_silent_fall_to_the_cpu_gets_no_time(race, monkeypatch):
    real_call = Child.call

    def call(child, target, *arguments):
        if target is require_hardware and arguments[0].engine == "onnxruntime":
            return None
        return real_call(child, target, *arguments)

    monkeypatch.setattr(Child, "call", call)
    rows = race("builtin:tcn", engines="onnxruntime", device="cuda:99", precision="fp32,fp16")
    for name in ("onnxruntime@cuda:99", "onnxruntime-fp16@cuda:99"):
        assert (rows[name]["status"], rows[name]["latency_p50_ms"]) == ("skipped", None)
        assert "fell back to cpu" in rows[name]["reason"]
    assert rows["onnxruntime-fp16@cuda:99"]["weight_dtype"] == "fp16"


def test_without_16_bit_instructions_only_openvinos_fp16_weights_run(race, monkeypatch):
    monkeypatch.setattr(host, "cpu_precisions", set)
    rows = race("builtin:tcn", engines="openvino", precision="fp32,bf16,fp16")
    skipped = {name for name, status in statuses(rows).items() if status != "ok"}
    assert skipped == {"eager-bf16", "eager-fp16", "openvino-bf16"}
    assert "no bf16 instructions" in rows["eager-bf16"]["reason"]
    half, full = rows["openvino-fp16"], rows["openvino"]
    assert (half["precision"], half["weight_dtype"], half["tolerance"]) == ("fp16", "fp16", 0.01)
    assert half["artifact_bytes"] < 0.8 * full["artifact_bytes"]
    assert half["max_abs_diff"] > 10 * full["max_abs_diff"]


def test_16_bit_rows_are_labelled_by_what_ran(race, monkeypatch):
    native = host.cpu_precisions()
    monkeypatch.setattr(host, "cpu_precisions", lambda: {"bf16", "fp16"})
    options = {"input_shape": "2,4", "precision": "bf16,fp16", "tolerances": {"fp16": 1e-6}}
    rows = race(f"{ZOO}:Plain", engines="torchscript,openvino", **options)
    for name in ("eager-bf16", "torchscript-bf16"):
        row = rows[name]
        assert (row["status"], row["weight_dtype"], row["compute_precision"]) == (
            "ok",
            *["bf16"] * 2,
        )
        assert 1e-4 < row["max_rel_diff"] < row["tolerance"]
    assert rows["eager-bf16"]["artifact_bytes"] == 2 * rows["eager"]["params"]
    assert rows["eager-fp16"]["status"] == "mismatch"
    if "bf16" not in native and "avx512" not in host.cpu_identity()["features"]:
        assert "stayed in fp32" in rows["openvino-bf16"]["reason"]


def test_a_call_on_a_device_moves_its_tensors_both_ways_and_then_waits(tmp_path, monkeypatch):
    import torch

    from modelrace.engines.torch_based import modules

    snapshot, events = snapshot_of("builtin:tcn", tmp_path), []
    real_to = torch.Tensor.to

    def to(tensor, device, *rest):
        events.append(f"to {device}")
        return real_to(tensor, "cpu", *rest)

    monkeypatch.setattr(torch.cuda, "synchronize", lambda: events.append("wait"))
    monkeypatch.setattr(torch.cuda, "max_memory_allocated", lambda: 123)
    monkeypatch.setattr(torch.nn.Module, "to", lambda module, *_: module)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    setting = Setting("eager", "cuda")
    with modules._for_the_life_of_the_process:
        ((engine, source),) = sources(LoadSpec(setting, snapshot, snapshot.folder, 1))
        loaded = engine.load(source)
        monkeypatch.setattr(torch.Tensor, "to", to)
        monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: events.append("back") or tensor)
        call = loaded.bind(snapshot.inputs(1))
        events.clear()
        result = call()
        assert events == ["to cuda", "back", "wait"]
        compute = loaded.bind_on_device(snapshot.inputs(1))
        events.clear()
        compute()
        assert events == ["wait"]
    assert np.allclose(loaded.read(result)[0], snapshot.expected(1)[0], atol=1e-5)
    assert not (torch.backends.cudnn.allow_tf32 or torch.backends.cuda.matmul.allow_tf32)
    assert loaded.peak_device_bytes() == 123
    assert loaded.labels.device == "cpu", "the label was copied from the request"


@pytest.mark.parametrize("device", ["cuda", "xpu", "mps"])
def test_a_real_accelerator(request, device):
    import torch

    if not torch.get_device_module(device).is_available():
        pytest.skip(f"there is no {device} device")
    race = request.getfixturevalue("race")
    rows = race("builtin:tcn", engines="torchscript", device=device, precision="fp32,fp16")
    assert {(row["status"], row["device"]) for row in rows.values()} == {("ok", device)}
    assert all(row["peak_device_bytes"] for row in rows.values())
