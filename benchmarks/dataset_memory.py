"""Does memory grow with the dataset? Peak memory at ten times the samples, over that at one.

For each format, a small model is scored on generated data, and one epoch is trained. The model
is small so that growth can't hide behind it. Memory is sampled for the whole tree of processes
(proportional set size, so shared pages count once) and for the largest single one (its
high-water mark). Exits with 1 when a ratio is over 1.2.
"""

import argparse
import contextlib
import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

MODEL = """
import torch
def build():
    pool = torch.nn.AdaptiveAvgPool2d(1)
    return torch.nn.Sequential(torch.nn.Conv2d(3, 2, 4, 4), pool, torch.nn.Flatten())
def tabular():
    return torch.nn.Linear(30, 2)
"""
SIDE = 160
TABLES = ("table.csv", "table.xlsx", "table.jsonl", "table.parquet")
ROWS_FOR_AN_IMAGE = 10


def write_table(kind: str, count: int, folder: Path) -> Path:
    numbers = np.random.default_rng(0).standard_normal((count * ROWS_FOR_AN_IMAGE, 30))
    frame = pd.DataFrame(numbers).add_prefix("f").assign(label=np.arange(len(numbers)) % 2)
    path = folder / f"{count}-{kind}"
    if path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        writers = {".csv": frame.to_csv, ".xlsx": frame.to_excel, ".parquet": frame.to_parquet}
        writers[path.suffix](path, index=False)
    return path


def write(kind: str, count: int, folder: Path) -> Path:
    if kind in TABLES:
        return write_table(kind, count, folder)
    pixels = np.random.default_rng(0).integers(0, 256, (count, SIDE, SIDE, 3), np.uint8)
    labels, path = np.arange(count) % 2, folder / f"{count}.{kind}"
    if kind == "npz":
        np.savez(path, x=pixels, y=labels)
        return path
    files = []
    for image in pixels:
        buffer = io.BytesIO()
        Image.fromarray(image).save(buffer, "PNG", compress_level=0)
        files.append(buffer.getvalue())
    if kind == "parquet":  # as one row group, which is the worst case
        images = [{"bytes": file, "path": None} for file in files]
        pq.write_table(pa.table({"image": images, "label": labels}), path)
        return path
    for number, (file, label) in enumerate(zip(files, labels, strict=True)):
        (path / str(label)).mkdir(parents=True, exist_ok=True)
        (path / str(label) / f"{number}.png").write_bytes(file)
    return path


def peaks(arguments: list[str], folder: Path) -> tuple[int, int]:
    command = [sys.executable, "-m", "modelrace", *arguments]
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    tree = largest = 0
    while process.poll() is None:
        total = 0
        with contextlib.suppress(psutil.Error):
            for member in (process, *process.children(recursive=True)):
                with contextlib.suppress(psutil.Error, OSError, IndexError):
                    total += member.memory_full_info().pss
                    status = Path(f"/proc/{member.pid}/status").read_text()
                    largest = max(largest, int(status.split("VmHWM:")[1].split()[0]) * 1024)
        tree = max(tree, total)
        time.sleep(0.1)
    if process.returncode:
        sys.exit(process.stderr.read().decode())
    return tree, largest


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1000, help="in the smaller set")
    parser.add_argument("--formats", nargs="+", default=["parquet", "folder", "npz", *TABLES])
    arguments = parser.parse_args()
    samples = arguments.samples
    worst = 0.0
    race = ["run", "net.py:build", "--engines", "openvino", "--batch-size", "16", "--runs", "4"]
    train = ["train", "net.py:build", "--epochs", "1", "--out", "net.pt"]
    for kind in arguments.formats:
        commands = (race, train) if kind == "parquet" else (race,)
        if kind in TABLES:
            commands = ([race[0], "net.py:tabular", *race[2:]],)
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            (folder / "net.py").write_text(MODEL)
            sets = [write(kind, count, folder) for count in (samples, 10 * samples)]
            for command in commands:
                one, ten = (peaks([*command, "--data", str(path)], folder) for path in sets)
                worst = max(worst, ten[0] / one[0], ten[1] / one[1])
                figures = (
                    f"{name} {a / 1e6:.0f} to {b / 1e6:.0f} MB ({b / a:.2f})"
                    for name, a, b in zip(("all", "largest"), one, ten, strict=True)
                )
                print(f"{command[0]:5} {kind:13}", ", ".join(figures), flush=True)
    print(f"worst ratio: {worst:.2f} (target at most 1.2)")
    return int(worst > 1.2)


if __name__ == "__main__":
    sys.exit(main())
