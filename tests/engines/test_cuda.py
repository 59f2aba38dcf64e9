"""What CUDA adds, as far as a CPU can run it. Only the driver is faked."""

import dataclasses
import os
import subprocess
import sys

import numpy as np
import pytest

import modelrace
from modelrace.engines.lineup import line_up, refusal
from modelrace.history import rules, series
from modelrace.pipeline import resolve_host
from modelrace.runner import nvidia
from modelrace.spec.settings import Device, Setting
from modelrace.store.result_row import memory_of
from modelrace.suite.load import load_suite
from support import ROOT, ZOO, statuses

PLAIN = {"target": f"{ZOO}:Plain", "input_shape": "2,4", "engines": "torchscript"}


def names(*arguments):
    return [setting.name for setting in line_up(*arguments) if setting.engine != "eager"]


def test_cuda_graphs_bound_buffers_and_tf32_race_only_when_named():
    assert names(["inductor", "onnxruntime"], ["cuda"], None) == [
        "inductor@cuda",
        "onnxruntime@cuda",
    ]
    assert names(["inductor", "inductor+cudagraphs"], None, None)[1:] == ["inductor+cudagraphs"]
    assert refusal(Setting("inductor", variant="cudagraphs"))[1].endswith("runs only on cuda")
    suite = load_suite(str(ROOT / "examples/gpu.yaml"), {})
    raced = names(suite.engines, suite.device, suite.precision)
    assert len(raced) == 4 * 4 + 2 * 3
    assert {"inductor+cudagraphs-bf16@cuda", "onnxruntime+bound-tf32@cuda"} < set(raced)


def test_tf32_is_switched_by_the_precision_and_found_by_trying(monkeypatch):
    import torch

    from modelrace.engines.torch_based import devices

    flags = torch.backends.cudnn, torch.backends.cuda.matmul
    for precision in ("tf32", "fp32"):
        devices.take(Setting("eager", "cuda", precision))
        assert [each.allow_tf32 for each in flags] == [precision == "tf32"] * 2
    assert devices.products_are_in("cpu") == "fp32"
    # fp16 has the 10 bits of mantissa that TF32 has.
    monkeypatch.setattr(torch.Tensor, "__matmul__", lambda a, b: a.half().float().mm(b))
    assert devices.products_are_in("cpu") == "tf32"


def test_bound_buffers_take_other_sizes_and_ship(race, store, tmp_path):
    rows = race(**PLAIN | {"engines": "onnxruntime+bound"}, dynamic="batch")
    assert statuses(rows) == {"eager": "ok", "onnxruntime+bound": "ok"}
    assert "other sizes" in rows["onnxruntime+bound"]["evidence"]
    folder = modelrace.ship(tmp_path / "shipped", engine="onnxruntime+bound", store=store)
    assert '"bound": true' in (folder / "manifest.json").read_text()


def test_bound_buffers_follow_an_outputs_shape_and_leave_earlier_arrays_alone():
    import onnx.parser
    import onnxruntime

    from modelrace.engines.onnxruntime.predict import BoundBuffers

    text = (
        '<ir_version: 9, opset_import: ["": 18]> g (float[N] x) => (int64[1,M] y) {y = NonZero(x)}'
    )
    session = onnxruntime.InferenceSession(onnx.parser.parse_model(text).SerializeToString())
    run, given = BoundBuffers(session, {}), [[1, 0, 1], [0, 1, 0], [1, 1, 0], [0, 0, 0, 1]]
    arrays = [np.array(each, np.float32) for each in given]
    answers = [run({"x": array})[0] for array in arrays]
    assert [answer[0].tolist() for answer in answers] == [[0, 2], [1], [0, 1], [3]]
    assert [array.tolist() for array in arrays] == given


@pytest.fixture
def gpu(monkeypatch):
    """Contestants run on the CPU, and the coordinator takes them to be on this GPU."""
    import pynvml

    from modelrace.runner.children import Child

    state = {"used": 10**9, "load": 0, "device": Device("A GPU", "580.1", "GPU-1")}
    real_ask, sizes = Child._ask, {"eager": 300e6, "torchscript": 700e6}

    def ask(child, request):
        if request.target == "start":
            state["used"] += int(sizes[child._log.stem.partition("-")[2]])
        return real_ask(child, request)

    def reading(field, key):
        return lambda handle: type("Reading", (), {field: state[key]})

    for name in ("nvmlInit", "nvmlShutdown", "nvmlDeviceGetHandleByUUID"):
        monkeypatch.setattr(pynvml, name, lambda *_: None)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetMemoryInfo", reading("used", "used"))
    monkeypatch.setattr(pynvml, "nvmlDeviceGetUtilizationRates", reading("gpu", "load"))
    monkeypatch.setattr(Child, "_ask", ask)
    monkeypatch.setattr("modelrace.race.noise.Load.disturbs", lambda *_: False)
    monkeypatch.setattr(
        resolve_host, "with_device", lambda _, e: dataclasses.replace(e, device=state["device"])
    )
    return state


def test_a_gpus_memory_name_driver_and_other_users_count(race, gpu):
    first = race(**PLAIN, objective="memory")
    assert [(name, row["gpu_memory_bytes"]) for name, row in first.items()] == [
        ("eager", 300e6),
        ("torchscript", 700e6),
    ]
    assert first["torchscript"]["tied_with_best"] is False
    before = first["eager"]
    assert (before["device_name"], before["device_driver"]) == ("A GPU", "580.1")
    assert not before["noisy"]
    grown = before | {"gpu_memory_bytes": 400e6}
    found = rules.judge(before, grown, ["code"], None, rules.Thresholds())
    assert [finding.ratio for finding in found if finding.measure == "memory"] == [4 / 3]

    gpu.update(load=60, device=Device("A GPU", "590.2", "GPU-1"))
    after = race(**PLAIN)["eager"]
    assert after["noisy"]
    assert len({series.with_series([row])[0]["series"] for row in (before, after)}) == 2


def test_a_gpu_that_the_driver_does_not_know_has_no_figures():
    unknown = "GPU-00000000-0000-0000-0000-000000000000"
    assert (nvidia.driver_version(unknown), nvidia.used_bytes(unknown)) == (None, None)
    assert not nvidia.stays_busy(unknown)


def test_the_gpu_check_runs_without_prefect_or_the_other_runtimes(tmp_path):
    absent = "prefect pydantic cyclopts pandas pyarrow uv openvino executorch webencodings pynvml"
    (tmp_path / "sitecustomize.py").write_text(
        f"import sys; sys.modules.update(dict.fromkeys({absent.split()}))"
    )
    command = [sys.executable, ROOT / "benchmarks/gpu_check.py", "--engines", "torchscript"]
    variables = os.environ | {"PYTHONPATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert "torchscript: ok, p50" in done.stdout, done.stdout + done.stderr
    assert "eager-tf32: skipped" in done.stdout
    assert "p50 over the loop's" in done.stdout and "FAULT" not in done.stdout


def test_memory_is_compared_by_a_measure_that_all_on_the_device_have():
    on_gpu = {"device": "cuda", "peak_rss_bytes": 9, "peak_device_bytes": 1}
    rows = [on_gpu | {"gpu_memory_bytes": 5}, on_gpu | {"gpu_memory_bytes": 6}]
    rows.append({"device": "cpu", "peak_rss_bytes": 7})
    assert [memory_of(row, rows) for row in rows] == [5, 6, 7]
    assert memory_of(rows[0], [*rows, on_gpu]) == 1
    assert memory_of(rows[0], [*rows, {"device": "cuda", "peak_rss_bytes": 8}]) == 9


def test_a_contestant_that_breaks_under_a_new_driver_still_meets_its_baseline():
    known = {"model": "net", "device_name": "A GPU", "device_driver": "580.1"}
    broken = known | {"device_driver": "590.2"}
    assert series.could_be(broken, known) and series.could_be(broken, {"model": "net"})
    assert not series.could_be(broken | {"device_name": "Another"}, known)
