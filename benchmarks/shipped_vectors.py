"""Does a shipped embedder give sentence-transformers' own vectors, with neither it nor torch?

Each model is raced in fp32 and shipped, and its folder runs in a fresh environment that has only
its requirements.txt. Exits with 1 if any text's cosine is under the target.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

MODELS = ["sentence-transformers/all-MiniLM-L6-v2", "ibm-granite/granite-embedding-30m-english"]
TARGET = 0.9999
PREDICT = """
import importlib.util, json, sys, predict
assert not any(map(importlib.util.find_spec, ["torch", "modelrace"]))
print(json.dumps([each["embedding"] for each in predict.load().predict(json.load(sys.stdin))]))
"""


def run(*command: object, **options: object) -> str:
    return subprocess.check_output([*map(str, command)], text=True, **options)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the STS Benchmark's test.csv, with no header")
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--engines", default="onnxruntime,openvino")
    arguments = parser.parse_args()
    with Path(arguments.data).open(encoding="utf-8") as file:
        texts = [row[0] for row in csv.reader(file)]
    texts += ["", " ", "  padded  ", "Ünïcödé 東京 🙂", " ".join(texts[:20]), " ".join(texts[:200])]
    least = 1.0
    for model in arguments.models:
        expected = SentenceTransformer(model, device="cpu").encode(texts).astype(np.float64)
        expected /= np.linalg.norm(expected, axis=1, keepdims=True)
        with tempfile.TemporaryDirectory() as work:
            ours, store = [sys.executable, "-m", "modelrace"], ["--store", f"{work}/store"]
            options = ["--task", "sentence-embedding", "--engines", arguments.engines, "--runs", 4]
            run(*ours, "run", f"hf:{model}", *options, *store)
            for engine in arguments.engines.split(","):
                folder, uv = Path(work, engine), [sys.executable, "-m", "uv", "--quiet"]
                run(*ours, "ship", "--engine", engine, "--to", folder, *store)
                run(*uv, "venv", "--python", sys.executable, folder / "env")
                python, pins = folder / "env/bin/python", folder / "requirements.txt"
                run(*uv, "pip", "install", "--python", python, "--requirements", pins)
                printed = run(python, "-c", PREDICT, cwd=folder, input=json.dumps(texts))
                vectors = np.array(json.loads(printed))
                cosines = (vectors * expected).sum(1) / np.linalg.norm(vectors, axis=1)
                print(f"{model}, {engine}: least cosine of {len(texts)} is {cosines.min():.7f}")
                least = min(least, cosines.min())
    return int(least < TARGET)


if __name__ == "__main__":
    sys.exit(main())
