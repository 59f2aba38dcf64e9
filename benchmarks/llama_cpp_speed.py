"""Does our loop around llama.cpp decode as fast as llama.cpp's own llama-bench?

FOLDER is a shipped llama-cpp contestant, whose predict.py has the decoder that was raced. Run this
with a Python that has the folder's requirements. LLAMA_BENCH should be of the same release, built
for this host. The two take turns on the folder's GGUF file: 63 tokens after a prompt of 32.
Exits with 1 when they are more than 5% apart. Run nothing else meanwhile.
"""

import argparse
import json
import runpy
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

PROMPT_TOKENS, DECODED_TOKENS = 32, 63
ROUNDS, REPEATS = 20, 3
TARGET = 0.05


def ours(decoder: Any) -> float:
    ids, rates = np.arange(100, 100 + PROMPT_TOKENS)[None], []
    for _ in range(REPEATS):
        tokens = decoder.generate([ids, np.ones_like(ids)], DECODED_TOKENS + 1)
        next(tokens)
        started = time.perf_counter()
        rates.append(len(list(tokens)) / (time.perf_counter() - started))
    time.sleep(0.2)  # until its threads stop spinning
    return statistics.median(rates)


def theirs(program: str, file: Path, threads: int) -> float:
    sizes = ["-p", 0, "-d", PROMPT_TOKENS, "-n", DECODED_TOKENS, "-t", threads, "-r", REPEATS]
    command = [program, "-m", file, "-o", "json", *map(str, sizes)]
    (result,) = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    return statistics.median(result["samples_ts"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("llama_bench")
    arguments = parser.parse_args()
    model = runpy.run_path(str(arguments.folder / "predict.py"))["load"]()
    other = (arguments.llama_bench, arguments.folder / "model.gguf", model.manifest["threads"])
    pairs = [(ours(model.graphs["model"]), theirs(*other)) for _ in range(ROUNDS)]
    low, ratio, high = statistics.quantiles([own / bench for own, bench in pairs])
    own, bench = map(statistics.median, zip(*pairs, strict=True))
    print(f"{model.manifest['scheme']}: ours {own:.1f} tokens/s, llama-bench {bench:.1f}")
    print(f"ratio {ratio:.3f} (quartiles {low:.3f} to {high:.3f}); target within {TARGET:.0%}")
    return int(abs(ratio - 1) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
