"""From raw text to vectors: our recommended MiniLM against each back end of sentence-transformers.

Ours is raced in fp32 and int8 on the STS test pairs, once at each batch size, and the winner is
shipped. Every rival then has a process of its own, and they take turns on the same sentences, in
random order, with the others stopped. A ratio is the median over the rounds.
Exits with 1 when a target is missed. Run nothing else meanwhile.
"""

import argparse
import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from rivals import ratios_to_ours, side_by_side

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# The newest release whose ONNX and OpenVINO extras resolve, and a torch that both can export from.
PEERS = ["sentence-transformers[onnx,openvino]==5.7.0", "torch==2.8.0", "datasets", "nncf"]
ROUNDS = {1: (24, 115), 32: (8, 690)}
"""By batch size: how many, and the sentences in each."""
TARGETS = {1: (4.0, 1.1), 32: (None, 0.95)}
"""Over the default back end, and over the best of the others."""


def sentences_in(data: str) -> list[str]:
    with Path(data).open(encoding="utf-8") as file:
        return [text for row in csv.reader(file) for text in row[:2]]


def export_peers(folder: str, data: str) -> None:
    """In the peers' environment, by sentence-transformers' own functions."""
    import sentence_transformers as st

    st.SentenceTransformer(MODEL).save(folder)
    onnx = st.SentenceTransformer(folder, backend="onnx")
    onnx.save(folder)
    st.export_optimized_onnx_model(onnx, "O3", folder)
    for instructions in ("avx2", "avx512_vnni"):
        st.export_dynamic_quantized_onnx_model(onnx, instructions, folder)
    openvino = st.SentenceTransformer(folder, backend="openvino")
    openvino.save(folder)
    (samples := Path(folder, "calibration")).mkdir()
    lines = (json.dumps({"text": text}) for text in sentences_in(data))
    (samples / "train.jsonl").write_text("\n".join(lines))
    st.export_static_quantized_openvino_model(
        openvino, None, folder, str(samples), "default", "train", "text"
    )


def serve(folder: str, file: str, data: str, batch: int) -> None:
    """For each range of sentences on a line of its input, prints the seconds that they took."""
    if file == "predict.py":
        sys.path.insert(0, folder)
        encode = __import__("predict").load().predict
    else:
        from sentence_transformers import SentenceTransformer

        options = {"backend": file.split("/")[0], "model_kwargs": {"file_name": file}}
        model = SentenceTransformer(folder, device="cpu", **(options if "/" in file else {}))

        def encode(texts: list[str]) -> object:
            return model.encode(texts, batch_size=batch)

    every = sentences_in(data)
    for line in sys.stdin:
        texts = every[slice(*json.loads(line))]
        encode(texts[:batch])
        started = time.perf_counter()
        for part in [[text] for text in texts] if batch == 1 else [texts]:
            encode(part)
        print("took", time.perf_counter() - started, flush=True)


def take_turns(rivals: dict[str, list[object]], data: str, batch: int) -> dict[str, list[float]]:
    """Each rival's ms for a sentence, in each round. An untimed pass over all comes first."""
    count, (rounds, size) = len(sentences_in(data)), ROUNDS[batch]
    starts = [number * size % (count - count % size or size) for number in range(rounds)]
    commands = {
        name: [python, __file__, data, "--serve", *place, str(batch)]
        for name, (python, *place) in rivals.items()
    }
    ranges = [(start, min(start + size, count)) for start in starts]
    return side_by_side(commands, (0, count), ranges)


def ship_winner(data: str, batch: int, store: Path, folder: Path) -> None:
    command, place = [sys.executable, "-m", "modelrace"], ["--store", store]
    options = ["--data", data, "--precision", "fp32,int8", "--batch-size", str(batch)]
    subprocess.run([*command, "run", f"hf:{MODEL}", *options, *place], check=True)
    subprocess.run([*command, "ship", "--to", folder, *place], check=True)


def prepare_peers(work: Path, data: str) -> Path:
    uv, python = [sys.executable, "-m", "uv"], work / "peers/bin/python"
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, work / "peers"], check=True)
        install = ["pip", "install", "--compile-bytecode", "--python", python, *PEERS]
        subprocess.run([*uv, *install], check=True)
    if not (work / "exports").exists():
        subprocess.run([python, __file__, data, "--export", work / "exports"], check=True)
    return python


def compare(work: Path, data: str, batch: int) -> bool:
    python, exports, ours = prepare_peers(work, data), work / "exports", work / f"batch-{batch}"
    if not ours.exists():
        ship_winner(data, batch, work / "store", ours)
    defaults = {"default": [sys.executable, MODEL, "-"], "default, 5.7": [python, MODEL, "-"]}
    files = sorted([*exports.glob("onnx/*.onnx"), *exports.glob("openvino/*.xml")])
    others = {file.name: [python, exports, str(file.relative_to(exports))] for file in files}
    rivals = {"ours": [sys.executable, ours, "predict.py"], **defaults, **others}
    times = take_turns(rivals, data, batch)
    ratios = ratios_to_ours(times)
    winner = json.loads((ours / "manifest.json").read_text())["contestant"]
    print(f"\nBatch {batch}: ours is {winner}")
    for name, own in times.items():
        ms = statistics.median(own)
        print(f"  {name:40} {ms:6.2f} ms  {1e3 / ms:5.0f} texts/s  ours is {ratios[name]:.2f}x")
    met = True
    for group, target in zip((defaults, others), TARGETS[batch], strict=True):
        best = min(group, key=ratios.__getitem__)
        print(f"  over {best}: {ratios[best]:.2f} (target {target})", flush=True)
        met &= ratios[best] >= (target or 0)
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the STS Benchmark's test.csv, with no header")
    parser.add_argument("--work", help="keep the environment, the exports and the runs here")
    parser.add_argument("--export", help=argparse.SUPPRESS)
    parser.add_argument("--serve", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.export:
        export_peers(arguments.export, arguments.data)
    elif arguments.serve:
        serve(*arguments.serve[:2], arguments.data, int(arguments.serve[2]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            (work := Path(arguments.work or scratch).absolute()).mkdir(exist_ok=True)
            met = [compare(work, arguments.data, batch) for batch in ROUNDS]
        return int(not all(met))
    return 0


if __name__ == "__main__":
    sys.exit(main())
