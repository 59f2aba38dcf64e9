"""Do the CUDA paths give the right answers, under true labels, in the times of a plain event loop?

A small convolutional network with random weights is exported, compiled, verified and raced by the
same code as in `modelrace run`. Nothing is downloaded. It runs from a checkout that isn't
installed, on torch 2.11 or later with numpy, pillow, psutil, safetensors and scipy, and skips a
contestant whose runtime or device is missing. Without a GPU it checks the CPU. Exits with 1 on a
fault, or when one of eager's times is more than 10% from the loop's.
Run nothing else meanwhile.
"""

import argparse
import dataclasses
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "src"))

from modelrace.engines import lineup, registry
from modelrace.errors import Absent, ModelraceError
from modelrace.jobs.compiling import compile_into
from modelrace.jobs.contestant import Contestant
from modelrace.jobs.devices import list_devices, require_hardware
from modelrace.jobs.exports import export_graph
from modelrace.jobs.models import write_snapshot
from modelrace.race.plan import Plan
from modelrace.race.records import Entrant, RaceRecord
from modelrace.race.statistics import latency_of
from modelrace.race.turns import run_race
from modelrace.runner import nvidia
from modelrace.runner.children import Child
from modelrace.runner.host import available_cores, cpu_precisions
from modelrace.runner.launchers import Runtime, launchers
from modelrace.runner.side_by_side import side_by_side
from modelrace.spec.cases import Case
from modelrace.spec.exports import LoadSpec
from modelrace.spec.graphs import MAIN
from modelrace.spec.input_shapes import InputShape
from modelrace.spec.settings import CONTROL, Setting, is_device
from modelrace.spec.snapshot import Snapshot
from modelrace.spec.targets import Target

# Every precision once on eager, and the rest shared out, since each compilation takes a while.
LINE_UP = {
    "eager": ("fp32", "tf32", "fp16", "bf16"),
    "torchscript": ("fp32",),
    "inductor": ("fp32",),
    "inductor+cudagraphs": ("tf32", "fp16"),
    "aot-inductor": ("fp32", "bf16"),
    "onnxruntime": ("fp32",),
    "onnxruntime+bound": ("fp32", "tf32", "fp16"),
}
TOLERANCES = {"fp32": 1e-4, "tf32": 0.01, "fp16": 0.01, "bf16": 0.05}
SHAPES = {"cuda": "32,3,224,224", "cpu": "2,3,64,64"}
TARGET, TIMEOUT_S = 0.1, 240
PLAIN_LOOP = Path(__file__).with_name("event_loop.py")


def made_ready(setting: Setting, snapshot: Snapshot, folder: Path, threads: int) -> Entrant:
    engine, log = registry.get(setting), folder / f"{setting.name}.log"
    on_device, tolerance = setting.device != "cpu", TOLERANCES[setting.precision]
    needed = [engine.package, *(name.partition(".")[0] for name in engine.export_imports)]
    if missing := [name for name in needed if not importlib.util.find_spec(name)]:
        raise Absent(f"{missing[0]} is not installed")
    if refused := lineup.refusal(setting):
        raise Absent(refused[1])
    if not on_device and setting.precision not in ("fp32", *cpu_precisions()):
        raise Absent(f"this CPU has no {setting.precision} instructions")
    runtime = dataclasses.replace(engine.runtime(snapshot), on_device=on_device)
    with Child(runtime, log, TIMEOUT_S) as child:
        device = child.call(require_hardware, setting)
    spec, weights = LoadSpec(setting, snapshot, snapshot.folder, threads), None
    if engine.export_task:
        (artifact := folder / setting.name).mkdir()
        with Child(Runtime(snapshot.imports, on_device=on_device), log, TIMEOUT_S) as child:
            weights = child.call(export_graph, setting, snapshot, MAIN, artifact).weight_dtype
        spec = dataclasses.replace(spec, artifact=artifact)
    if engine.compiles:
        (compiled := folder / f"{setting.name}-compiled").mkdir()
        with Child(runtime, log, TIMEOUT_S) as child:
            child.call(compile_into, spec, compiled)
        spec = dataclasses.replace(spec, compiled=compiled)
    with Child(runtime, log, TIMEOUT_S) as child:
        verified = child.hold(Contestant, spec, tolerance).verify()
    verified.parity.require()
    labels = verified.labels
    ran = labels.compute_precision or weights
    if not is_device(setting.device, labels.device) or ran != setting.precision:
        raise ModelraceError(f"it ran in {ran} on {labels.device}")
    needs = verified.peak_rss_bytes, tolerance, verified.call_ms
    return Entrant(setting.name, spec, runtime, log, *needs, True, device and device.nvidia_uuid)


def report(entrant: Entrant, record: RaceRecord, shape: str) -> bool:
    """Prints a finisher's figures, and says if they are sound."""
    setting, peaks = entrant.spec.setting, record.peaks[entrant.id]
    ours = {"p50": latency_of(record.kept, entrant.id).p50_ms}
    if computed := [peak.compute_ms for peak in peaks if peak.compute_ms]:
        ours["compute"] = statistics.median(computed)
    parts, sound = [f"{name} {ms:.3f} ms" for name, ms in ours.items()], True
    if setting.device != "cpu":
        sound = bool(computed)
        parts.append(f"GPU memory {(record.gpu_memory_of(entrant.id) or 0) / 1e6 or '?'} MB")
    if setting.engine == CONTROL:
        arguments = [setting.device, setting.precision, shape, str(entrant.spec.threads)]
        plain = json.loads(subprocess.check_output([sys.executable, PLAIN_LOOP, *arguments]))
        parts += [f"{name} over the loop's {ms / plain[name]:.3f}" for name, ms in ours.items()]
        sound &= all(abs(ms / plain[name] - 1) <= TARGET for name, ms in ours.items())
    print(f"{entrant.id}: ok, {', '.join(parts)}", flush=True)
    return sound


def check(folder: Path, choices: list[str]) -> bool:
    no_log, threads = Path(os.devnull), min(4, available_cores())
    with Child(Runtime(("torch",), on_device=True), no_log, TIMEOUT_S) as child:
        device = "cuda" if "cuda:0" in child.call(list_devices, CONTROL) else "cpu"
        found = child.call(require_hardware, Setting(CONTROL, device))
    driver = None
    if found and found.nvidia_uuid and importlib.util.find_spec("pynvml"):
        driver = nvidia.driver_version(found.nvidia_uuid)
    print(f"{found.name}, driver {driver}" if found else "No GPU, so this checks only the CPU")
    shapes = (InputShape.parse(SHAPES[device]),)
    case = Case("net", Target.parse(f"{PLAIN_LOOP.resolve()}:build"), input_shapes=shapes)
    (folder / "snapshot").mkdir()
    with Child(Runtime(("torch",)), no_log, TIMEOUT_S) as child:
        snapshot = child.call(write_snapshot, case, folder / "snapshot", available_cores())
    faults: list[str] = []

    def attempt(setting: Setting) -> Entrant | None:
        try:
            entrant = made_ready(setting, snapshot, folder, threads)
            return entrant if driver else dataclasses.replace(entrant, nvidia_uuid=None)
        except Absent as absent:
            print(f"{setting.name}: skipped, {absent}", flush=True)
        except ModelraceError as error:
            log = (folder / f"{setting.name}.log").read_text()[-1500:]
            faults.append(f"{setting.name}: FAULT, {error}\n{log}")
        return None

    settings = [
        Setting(choice.partition("+")[0], device, precision, choice.partition("+")[2])
        for choice in dict.fromkeys([CONTROL, *choices])
        for precision in LINE_UP[choice]
    ]
    entrants = [*filter(None, side_by_side(attempt, settings, min(8, available_cores())))]
    record = RaceRecord()
    if entrants:
        record = run_race(entrants, entrants[0].id, Plan(1.0, None, None, 0.02), TIMEOUT_S, False)
    faults += [f"{name}: FAULT, {error}" for name, error in record.errors.items()]
    sound = [report(e, record, SHAPES[device]) for e in entrants if e.id not in record.errors]
    print(*faults, f"noisy: {record.noisy}", sep="\n")
    return bool(sound) and all(sound) and not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engines", nargs="+", choices=LINE_UP, default=[*LINE_UP])
    choices, started = parser.parse_args().engines, time.monotonic()
    with tempfile.TemporaryDirectory() as folder, launchers.held():
        passed = check(Path(folder), choices)
    print(f"{'passed' if passed else 'missed'} in {time.monotonic() - started:.0f} s")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
