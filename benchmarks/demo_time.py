"""Wall time of the demo, over that of an earlier commit, with an empty store and a warm one.

Both run in this environment, with the weights already downloaded, and each with a Prefect home of
its own. A close contest makes a race longer, so the median of several repeats counts. Exits with 1
when a target is missed. Run nothing else meanwhile.
"""

import argparse
import compileall
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from huggingface_hub import snapshot_download
from shares import judge

ROOT = Path(__file__).parents[1]
MODEL = "resnet18.a1_in1k"
TARGETS = {"empty store": 0.6, "warm store": 0.5}


def wall_s(source: Path, folder: Path) -> float:
    folder.mkdir(exist_ok=True)
    variables = {"PYTHONPATH": str(source / "src"), "PREFECT_HOME": str(folder / "prefect")}
    command = [sys.executable, "-m", "modelrace", "run", f"timm:{MODEL}", "--store", "store"]
    started = time.monotonic()
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True)
    return time.monotonic() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="bc7f98c")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    commit, pairs = options.against, defaultdict(list)
    snapshot_download(f"timm/{MODEL}", allow_patterns=["*.json", "model.safetensors"])
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        for arguments in (("clone", ROOT, top / "old"), ("-C", top / "old", "checkout", commit)):
            subprocess.run(["git", *arguments, "--quiet"], check=True)
        for source in (top / "old", ROOT):
            compileall.compile_dir(source / "src", quiet=1)
        for repeat, name in itertools.product(range(options.repeats), TARGETS):
            old_s = wall_s(top / "old", top / f"before-{repeat}")
            pairs[name].append((wall_s(ROOT, top / f"now-{repeat}"), old_s))
    return judge(pairs, TARGETS)


if __name__ == "__main__":
    sys.exit(main())
