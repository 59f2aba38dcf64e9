"""Wall time to a verdict on BERT-base, 1x128, eager and OpenVINO, over optimum-benchmark's.

Both run as commands, with their defaults, and with the weights already downloaded. Ours runs on an
empty store, and then again. The median of several repeats counts. Exits with 1 when a target is
missed. Run nothing else meanwhile.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from huggingface_hub import snapshot_download
from shares import judge

from modelrace.environments.requirements import uv
from modelrace.runner.telemetry import NO_TELEMETRY

MODEL = "google-bert/bert-base-uncased"
THEIR_PINS = """optimum-benchmark==0.6.0 torch==2.8.0 transformers==4.55.4 optimum-intel==1.26.1
    nncf==2.18.0 openvino==2025.3.0"""
THEIR_CONFIG = """
defaults:
  [benchmark, {{scenario: inference}}, {{launcher: process}}, {{backend: {backend}}}, _self_]
name: {backend}
backend: {{model: {model}, device: cpu, task: feature-extraction, {more}}}
scenario: {{memory: true, latency: true, input_shapes: {{batch_size: 1, sequence_length: 128}}}}
"""
TARGETS = {"empty store": 0.4, "warm store": 0.25}


def wall_s(command: list[str | Path], folder: Path) -> float:
    variables = {**os.environ, **NO_TELEMETRY, "PREFECT_HOME": str(folder / "prefect")}
    started = time.monotonic()
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    print(*(line for line in done.stdout.splitlines() if "erdict" in line), flush=True)
    return time.monotonic() - started


def their_wall_s(venv: Path, folder: Path) -> float:
    total_s = 0.0
    for backend, more in (("pytorch", ""), ("openvino", "export: true")):
        # A folder each, since it skips a benchmark whose report is there already.
        (own := folder / backend).mkdir(parents=True)
        (own / "own.yaml").write_text(THEIR_CONFIG.format(backend=backend, model=MODEL, more=more))
        options = ["--config-dir", str(own), "--config-name", "own"]
        total_s += wall_s([venv / "bin/optimum-benchmark", *options], own)
        if not (own / "benchmark_report.json").exists():
            sys.exit(f"optimum-benchmark measured nothing on {backend}")
    return total_s


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--venv", type=Path, help="one that has optimum-benchmark already")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    venv, pairs = options.venv, defaultdict(list)
    snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    ours: list[str | Path] = [sys.executable, "-m", "modelrace", "run", f"hf:{MODEL}"]
    ours += ["--engines", "openvino", "--store", "store"]
    with tempfile.TemporaryDirectory() as temporary:
        if venv is None:
            uv("venv", "--python", sys.executable, str(venv := Path(temporary, "theirs")))
            uv("pip", "install", "--python", str(venv), "--compile-bytecode", *THEIR_PINS.split())
        for repeat in range(options.repeats):
            theirs_s = their_wall_s(venv, folder := Path(temporary, str(repeat)))
            for name in TARGETS:
                pairs[name].append((wall_s(ours, folder), theirs_s))
    return judge(pairs, TARGETS)


if __name__ == "__main__":
    sys.exit(main())
