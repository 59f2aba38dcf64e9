"""Our reported p50 over that of a bare loop, and over that of OpenVINO's benchmark_app.

Each is a real race. Between its stretches of turns, with every contestant stopped, the rivals time
the same artifacts in processes of their own. Exits with 1 when a target is missed. Run nothing else
meanwhile.
"""

import json
import re
import signal
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any
from unittest import mock

import modelrace
from modelrace.cli.output import set_up_screen
from modelrace.race.turns import _Race
from modelrace.spec.exports import LoadSpec

RACES = {
    "builtin:tcn": ("onnxruntime,executorch,openvino", 4),
    "timm:resnet18.a1_in1k": ("openvino", 10),
}
APP_EVERY = 8
APP = "benchmark_app"


class Rivals:
    def __init__(self, folder: Path) -> None:
        self.latencies_ms: dict[tuple[str, str], list[float]] = defaultdict(list)
        self._folder, self._stretches = folder, 0
        self._sources: list[LoadSpec] = []
        self._loops: dict[str, subprocess.Popen[str]] = {}

    def start(self, sources: list[LoadSpec]) -> None:
        self._sources = sources
        for source in sources:
            arguments = (source.artifact, source.snapshot.folder / "inputs-1.npz", source.threads)
            script = Path(__file__).with_name("bare_loop.py")
            command = [sys.executable, script, source.setting.engine, *map(str, arguments)]
            pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._loops[source.setting.engine] = subprocess.Popen(command, text=True, **pipes)
            for _ in range(3):
                self._loop(source.setting.engine)

    def take_turns(self) -> None:
        self._stretches += 1
        for source in self._sources:
            engine = source.setting.engine
            self.latencies_ms[engine, "bare loop"] += self._loop(engine)
            if engine == "openvino" and self._stretches % APP_EVERY == 0:
                self.latencies_ms[engine, APP].append(self._app(source))

    def stop(self) -> None:
        while self._loops:
            process = self._loops.popitem()[1]
            process.kill()
            process.communicate()

    def _loop(self, engine: str) -> list[float]:
        process = self._loops[engine]
        assert process.stdin and process.stdout
        process.send_signal(signal.SIGCONT)
        print(file=process.stdin, flush=True)
        latencies_ms = list(map(float, process.stdout.readline().split()))
        process.send_signal(signal.SIGSTOP)
        return latencies_ms

    def _app(self, source: LoadSpec) -> float:
        """In fp32 and on the same threads, which its defaults are not."""
        config = self._folder / "config.json"
        settings = {"ENABLE_HYPER_THREADING": "YES", "INFERENCE_NUM_THREADS": str(source.threads)}
        config.write_text(json.dumps({"CPU": settings}))
        command = [Path(sys.executable).with_name(APP), "-m", source.artifact / "model.xml"]
        command += ["-hint", "latency", "-api", "sync", "-infer_precision", "f32", "-t", "1"]
        printed = subprocess.check_output([*command, "-load_config", config], text=True)
        median = re.search(r"Median:\s+([\d.]+) (ms|us)", printed)
        assert median, printed
        return float(median[1]) / (1e3 if median[2] == "us" else 1)


def race(target: str, engines: str, budget_s: float, folder: Path) -> bool:
    rivals, heat, stretch = Rivals(folder), _Race.run_heat, _Race._run_stretch

    def run_heat(race: _Race, entrants: Any, process: int) -> None:
        try:
            rivals.start([entrant.spec for entrant in entrants if entrant.id != "eager"])
            heat(race, entrants, process)
        finally:
            rivals.stop()

    def run_stretch(race: _Race, *arguments: Any) -> Any:
        turns = stretch(race, *arguments)
        if turns[0].kept:
            rivals.take_turns()
        return turns

    with mock.patch.multiple(_Race, run_heat=run_heat, _run_stretch=run_stretch):
        rows = modelrace.run(target, engines=engines, budget=budget_s, store=folder / "store")
    ours_ms, met = rows.set_index("engine").latency_p50_ms, True
    for (engine, rival), latencies_ms in rivals.latencies_ms.items():
        ratio = ours_ms[engine] / (theirs_ms := statistics.median(latencies_ms))
        met &= ratio <= 1.03 if rival == APP else abs(ratio - 1) <= 0.05
        print(f"{target} {engine}: {ours_ms[engine]:.4g} ms, {rival} {theirs_ms:.4g}, {ratio:.3f}")
    print(f"noisy: {rows.noisy.any()}", flush=True)
    return met


def main() -> int:
    set_up_screen()
    with tempfile.TemporaryDirectory() as folder:
        met = [race(target, *settings, Path(folder)) for target, settings in RACES.items()]
    print(f"targets: within 5% of the bare loop; at most 1.03 of {APP}")
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
