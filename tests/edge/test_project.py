"""modelrace project, from each kind of subject to each kind of output."""

import json
import shutil

import pytest
from PIL import Image
from prefect import flow

import modelrace
from modelrace.edge import evidence
from modelrace.edge.subjects import workload_of
from modelrace.runner.host import cpu_model
from modelrace.store.layout import Store
from modelrace.store.tables import read_table, to_table, write_table
from support import chromium

BASELINE = ["--baseline-device", "nvidia-t4", "--baseline-ms", "5", "--precision"]
RESNET = "torchvision:resnet18"


@pytest.fixture
def ask(cli, store):
    def ask(*arguments):
        code, out, err = cli("project", *arguments, "--store", store, "--json")
        assert code == 0, err
        return {row["device"]: row for row in json.loads(out)}

    return ask


@pytest.fixture
def sheet(tmp_path):
    def sheet(text, name="own.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return sheet


def test_the_list_keeps_unknowns_unknown_and_names_its_sources(ask, cli):
    devices = ask("--list")
    assert len(devices) == 32 and all(device["source"] for device in devices.values())
    assert devices["apple-a16-ane"]["int8_tops_dense"] is None
    assert "second-hand" in cli("project", "--list")[1]


def test_each_row_names_the_best_method_that_its_evidence_allows(ask, store):
    rows = ask(RESNET, "--precision", "int8", "--grid-intensity", "360", "--max-latency-ms", "9")
    pi, n150 = rows["raspberry-pi-4"], rows["intel-n150"]
    assert (pi["method"], pi["runtime"], pi["in_budget"]) == ("calibrated", "ncnn-cpu", "no")
    assert pi["latency_low_ms"] < 83.92 < pi["latency_high_ms"]
    assert pi["energy_mj"] == pytest.approx(7.2 * pi["latency_ms"])
    assert pi["carbon_g"] == pytest.approx(pi["energy_mj"] * 1e-7)
    assert (n150["method"], n150["runtime"], n150["energy_mj"]) == ("roofline", None, None)
    assert [rows[name]["fits"] for name in ("raspberry-pi-4", "esp32-s3", "hailo-8")] == [
        *(True, False, None)
    ]
    assert rows["snapdragon-7-plus-gen3"]["method"] is None and not store.exists()


def test_a_device_that_lacks_the_precision_says_so(ask):
    (row,) = ask(RESNET, "--precision", "fp32", "--devices", "coral-edge-tpu").values()
    assert (row["latency_ms"], row["fits"], row["note"]) == (None, None, "it has no fp32")


def test_the_shipped_counts_are_what_the_counter_gives_today():
    target, shipped = evidence.architectures()["mobilenet_v2", "224x224"]
    assert workload_of(target, {}) == shipped


def test_a_baseline_is_scaled_by_the_ratio_of_peaks(ask, cli):
    rows = ask(*BASELINE, "int8", "--size-bytes", "9000000")
    assert rows["hailo-8"]["latency_ms"] == pytest.approx(5 * 130 / 26)
    assert (rows["hailo-8"]["method"], rows["esp32-s3"]["fits"]) == ("peak ratio", False)
    assert "may have no fp8" in ask(*BASELINE, "fp8")["hailo-8"]["note"]
    out = cli("project", *BASELINE, "int8", "--devices", "hailo-8")[1]
    assert "~25 " in out and "rough" in out


def test_a_run_gives_its_work_and_its_hosts_measured_peak(ask, tcn_store, store):
    shutil.copytree(tcn_store, store)
    assert ask()["raspberry-pi-5"] == ask("builtin:tcn")["raspberry-pi-5"]
    rows = ask("--method", "peak-ratio", "--precision", "fp32")
    ratio = rows["raspberry-pi-4"]["latency_ms"] / rows["raspberry-pi-5"]["latency_ms"]
    assert ratio == pytest.approx(0.1535 / 0.0479) and "TOPS" in rows["raspberry-pi-4"]["note"]
    assert "too low" in rows["nvidia-h100-sxm"]["note"]
    assert ask("--precision", "fp8")["nvidia-h100-sxm"]["latency_ms"] is None


def test_a_generation_says_its_length(cli, gpt2):
    out = cli("project", f"hf:{gpt2}", "--prompt-length", "4", "--new-tokens", "3")[1]
    assert "a whole generation of 3 tokens" in out and "Rows differ in precision" in out


def test_your_peak_overrules_what_we_say_a_device_lacks(ask, sheet):
    own = sheet("device,fp16_tflops\nraspberry-pi-4,0.1")
    pi = ask("--list", "--hardware", own)["raspberry-pi-4"]
    assert (pi["lacks"], pi["power_w"]) == ([], 7.2)


@pytest.mark.parametrize("noisy", [False, True])
def test_only_a_quiet_race_on_the_device_is_measured(cli, tcn_store, store, sheet, noisy):
    opened = Store.at(shutil.copytree(tcn_store, store))
    rows = [row | {"noisy": noisy} for row in read_table(opened, "results").to_pylist()]
    write_table(opened, "results", rows[0]["race_id"], to_table("results", rows))
    own = sheet(f'device,fp32_tflops,cpu_model\nhere,0.1,"{cpu_model()}"')
    found = modelrace.project(store=store, hardware=own, devices="here")
    raced = {row["engine"]: row["latency_p50_ms"] for row in rows}
    assert set(found.method) == {"roofline" if noisy else "measured"}
    if not noisy:
        assert dict(zip(found.runtime, found.latency_ms, strict=True)) == raced
        other = modelrace.project(RESNET, store=store, hardware=own, devices="here")
        assert set(other.method) == {"calibrated"}


@pytest.mark.parametrize(
    "text",
    [
        "device,fp32_tflops,memory_gb\nboard,0.25,2",
        "```\ndevice,price,fp32_tflops,memory_gb\nboard,$80,0.25,2\n```",
        "Our boards\n\nDevice;FP32 TFLOPS;Memory GB\r\nBoard; 0,25 ;2\r\n;;\r\n",
        "device\tfp32_tflops\tmemory_gb\nboard\t.25\t2.0\n".encode("utf-16"),
    ],
)
def test_your_own_devices_are_read_however_they_were_saved(ask, sheet, text):
    board = ask("--list", "--hardware", sheet(text))["board"]
    assert (board["fp32_tflops"], board["memory_gb"], board["power_w"]) == (0.25, 2, None)


def test_your_own_measurements_calibrate_your_own_device(ask, sheet):
    own = ["--hardware", sheet("device,fp32_tflops\nboard,0.25"), "--devices", "board"]
    rows = "resnet50,board,fp32,ours,900\ntorchvision:resnet34,board,fp32,ours,700"
    measured = sheet(f"model,device,precision,runtime,latency_ms\n{rows}", "latencies.csv")
    row = ask(RESNET, *own, "--measurements", measured)["board"]
    assert (row["method"], row["runtime"]) == ("calibrated", "ours")
    assert 250 < row["latency_ms"] < 500


@pytest.mark.parametrize(
    ("flag", "text", "cause"),
    [
        ("hardware", "device,fp32_tflop\nx,1", "fp32_tflops"),
        ("hardware", "device,memory_gb\nx,8 GB", "line 2: memory_gb"),
        ("hardware", "device,memory_gb\nx,-1", "greater than"),
        ("hardware", "device,memory_gb\nx,1\nX,2", "line 3 lists x again"),
        ("hardware", "device;power_w\nx;1,500", "reads two ways"),
        ("hardware", "device,power_w\nx,1,5", "more cells"),
        ("measurements", "model,device,precision,runtime\nvgg16,hailo-8,int8,r", "latency_ms"),
        ("measurements", "model,device,precision,runtime,latency_ms\nm,pi,int8,r,1", "device"),
        ("measurements", "model,device,precision,runtime,latency_ms\nm,hailo-8,int8,r,1", "timm:m"),
    ],
)
def test_a_fault_in_your_file_is_named(cli, sheet, flag, text, cause):
    code, out, err = cli("project", RESNET, f"--{flag}", sheet(text))
    assert (code, out) == (2, "") and "own.csv" in err and cause in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([RESNET, "--devices", "raspberry-pi5"], "raspberry-pi-5"),
        ([RESNET, "--runtime", "tensor-rt"], "tensorrt"),
        ([RESNET, "--precision", "int3"], "--precision"),
        ([RESNET, "--to", "chart.jpg"], ".png"),
        ([RESNET, "--list"], "--list"),
        ([RESNET, *BASELINE, "int8"], "one or the other"),
        (["--baseline-ms", "5"], "--baseline-device"),
        (["resnet18"], "timm:resnet18"),
        (["--batch-size", "4"], "go with a target"),
    ],
)
def test_bad_input_is_refused(cli, arguments, cause):
    code, out, err = cli("project", *arguments)
    assert (code, out) == (2, "") and cause in err


def test_charts_come_as_png_svg_and_a_page_where_text_stays_text(ask, sheet, tmp_path):
    own = sheet("device,int8_tops_dense,power_w\n</svg><img src=x>,2,3")
    for form in ("png", "svg", "html"):
        file = tmp_path / f"edge.{form}"
        ask(*BASELINE, "int8", "--hardware", own, "--max-latency-ms", "20", "--to", file)
    assert min(Image.open(tmp_path / "edge.png").size) > 1000
    assert "log scale" in (text := (tmp_path / "edge.svg").read_text()) and "20 ms" in text
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 800}, offline=True)
        page.goto(file.as_uri())
        assert (page.locator("figure svg").count(), page.locator("img").count()) == (5, 0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_task_gives_the_same_frame_in_a_flow(server, store):
    options = {"devices": ["raspberry-pi-5"], "store": str(store)}
    frame = flow(name="mine")(lambda: modelrace.project_task("builtin:tcn", **options))()
    assert frame.equals(modelrace.project("builtin:tcn", **options)) and len(frame) == 1
