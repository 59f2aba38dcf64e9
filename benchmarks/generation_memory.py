"""The peak memory of a whole race of a language model, over the size of its fp32 weights.

The model has Qwen2.5-1.5B's sizes, random weights and SmolLM2's tokenizer. Memory is the
proportional set size of the whole tree of processes, mapped files included, sampled twice a second.
Further arguments go to `modelrace run`. It needs about 50 GB of disk. Exits with 1 over 2.5.
"""

import contextlib
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

TARGET = 2.5
_BAR = re.compile(r"\[[#.]+\]")
CONFIG = {
    "architectures": ["Qwen2ForCausalLM"],
    "model_type": "qwen2",
    "dtype": "bfloat16",
    "vocab_size": 151_936,
    "hidden_size": 1536,
    "intermediate_size": 8960,
    "num_hidden_layers": 28,
    "num_attention_heads": 12,
    "num_key_value_heads": 2,
    "tie_word_embeddings": True,
}


def write_model(folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    for name in ("tokenizer.json", "tokenizer_config.json"):
        hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name, local_dir=folder)
    (folder / "config.json").write_text(json.dumps(CONFIG))


def memory_of(top: psutil.Process) -> int:
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in (top, *top.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total


def main() -> int:
    with tempfile.TemporaryDirectory() as top:
        write_model(folder := Path(top, "model"))
        command = [sys.executable, "-m", "modelrace", "run", f"hf:{folder}", "--random-weights"]
        command += ["--new-tokens", "8", "--runs", "4", "--warmup", "0", "--timeout", "1800"]
        command += ["--json", "--store", f"{top}/store", *sys.argv[1:]]
        steps, peaks = ["starting"], {}
        with tempfile.TemporaryFile() as out:
            race = psutil.Popen(command, stdout=out, stderr=subprocess.PIPE, text=True)
            threading.Thread(target=steps.extend, args=[map(str.strip, race.stderr)]).start()
            while race.poll() is None:
                step, now = next(s for s in reversed(steps) if not _BAR.search(s)), memory_of(race)
                if peaks and step not in peaks:
                    print("{1:5.1f} GB  {0}".format(*[*peaks.items()][-1]), flush=True)
                peaks[step] = max(peaks.get(step, 0), now / 1e9)
                time.sleep(0.5)
            out.seek(0)
            rows = json.loads(out.read() or "[]")
    for row in rows:
        print(row["contestant"], row["status"], row["reason"] or f"{row['peak_rss_bytes']:,} bytes")
    print(steps[-1])
    if not rows or any(row["status"] == "failed" for row in rows):
        return 1
    weights, peak = 4 * rows[0]["params"] / 1e9, max(peaks.values())
    print(f"peak {peak:.2f} GB, weights {weights:.2f} GB")
    print(f"ratio {peak / weights:.2f}; target at most {TARGET}")
    return int(peak / weights > TARGET)


if __name__ == "__main__":
    sys.exit(main())
