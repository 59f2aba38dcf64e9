"""From a raw file or text to an answer: our recommendation against eager and faster-whisper.

The model is raced in fp32 and int8, and the winner is shipped and installed into an environment
of its own. Its answers are scored again from there. It then takes turns with its rivals on the
same items. Eager is transformers as its documentation shows it.
Exits with 1 when a target is missed. Run nothing else meanwhile.
"""

import argparse
import contextlib
import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rivals import ratios_to_ours, side_by_side

PREFIX = "translate English to German: "
MODELS = {
    "speech": "openai/whisper-tiny",
    "translation": "google-t5/t5-small",
    "detection": "facebook/detr-resnet-50",
}
COUNTS = {"speech": 20, "translation": 50, "detection": 12}
OPTIONS = {
    "speech": ["--language", "en"],
    "translation": ["--text-prefix", PREFIX],
    "detection": [],
}
TARGETS = {
    "speech": {"eager": 2.0, "faster-whisper": 1.1},
    "translation": {"eager": 2.5},
    "detection": {"eager": 2.0},
}
ENGINES = "openvino,onnxruntime,ctranslate2"
ITEMS_IN_A_TURN = {"speech": 2, "translation": 5, "detection": 1}
THREADS = len(os.sched_getaffinity(0))


def items_in(task: str, data: Path) -> list[str]:
    if task == "translation":
        return next(data.glob("*.en")).read_text("utf-8").splitlines()[: COUNTS[task]]
    return sorted(map(str, data.rglob("*.flac" if task == "speech" else "*.jpg")))[: COUNTS[task]]


def eager(task: str) -> Callable[[str], Any]:
    import soundfile
    import torch
    import transformers as hf
    from PIL import Image

    hf.logging.set_verbosity_error()
    loaders = {"speech": hf.AutoModelForSpeechSeq2Seq, "translation": hf.AutoModelForSeq2SeqLM}
    model = loaders.get(task, hf.AutoModelForObjectDetection).from_pretrained(MODELS[task])
    processor = hf.AutoProcessor.from_pretrained(MODELS[task])

    @torch.inference_mode()
    def answer(item: str) -> Any:
        if task == "detection":
            outputs = model(**processor(image := Image.open(item), return_tensors="pt"))
            return processor.post_process_object_detection(outputs, 0.0, [image.size[::-1]])
        if task == "speech":
            inputs = processor(soundfile.read(item)[0], sampling_rate=16000, return_tensors="pt")
            tokens = model.generate(**inputs, language="en", max_new_tokens=256)
        else:
            inputs = processor(PREFIX + item, return_tensors="pt")
            tokens = model.generate(**inputs, max_new_tokens=256)
        return processor.decode(tokens[0], skip_special_tokens=True)

    return answer


def faster_whisper(folder: str) -> Callable[[str], Any]:
    from faster_whisper import WhisperModel

    model = WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=THREADS)
    greedy = {"language": "en", "beam_size": 1, "temperature": 0, "without_timestamps": True}
    return lambda file: "".join(part.text for part in model.transcribe(file, **greedy)[0])


def serve(task: str, data: Path, rival: str, folder: str) -> None:
    if rival == "ours":
        sys.path.insert(0, folder)
        answer = __import__("predict").load().predict
    else:
        answer = eager(task) if rival == "eager" else faster_whisper(folder)
    items = items_in(task, data)
    for line in sys.stdin:
        started = time.perf_counter()
        for item in items[slice(*json.loads(line))]:
            answer(item)
        print("took", time.perf_counter() - started, flush=True)


def environment(place: Path, *requirements: object) -> Path:
    uv, python = [sys.executable, "-m", "uv", "--quiet"], place / "bin/python"
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, place], check=True)
        install = ["pip", "install", "--compile-bytecode", "--python", python, *requirements]
        subprocess.run([*uv, *install], check=True)
    return python


def score_of(task: str, data: Path, answers: list[Any]) -> float:
    """Straight from the metric's own library."""
    items = items_in(task, data)
    if task == "translation":
        import sacrebleu

        references = next(data.glob("*.de")).read_text("utf-8").splitlines()[: len(items)]
        return sacrebleu.corpus_chrf([each["text"] for each in answers], [references]).score
    if task == "speech":
        import jiwer
        from transformers import WhisperTokenizer

        normalise = WhisperTokenizer.from_pretrained(MODELS[task]).normalize
        lines = (line for f in data.rglob("*.trans.txt") for line in f.read_text().splitlines())
        texts = dict(line.split(" ", 1) for line in lines)
        references = [normalise(texts[Path(item).stem]) for item in items]
        return jiwer.wer(references, [normalise(each["text"]) for each in answers])
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    with contextlib.redirect_stdout(io.StringIO()):
        truths = COCO(next(data.rglob("instances_*.json")))
        ids = {each["name"]: number for number, each in truths.cats.items()}
        found = [
            {"image_id": int(Path(item).stem), "category_id": ids[each["label"]]}
            | {"score": each["score"], "bbox": [x0, y0, x1 - x0, y1 - y0]}
            for item, answer in zip(items, answers, strict=True)
            for each in answer["boxes"]
            for x0, y0, x1, y1 in [each["box"]]
            if each["label"] in ids
        ]
        evaluation = COCOeval(truths, truths.loadRes(found), "bbox")
        evaluation.params.imgIds = [int(Path(item).stem) for item in items]
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats[0]


def compare(task: str, data: Path, work: Path, engines: str) -> bool:
    command, place = [sys.executable, "-m", "modelrace"], ["--store", work / "store"]
    if not (ours := work / task).exists():
        options = ["--data", data, "--max-samples", str(COUNTS[task]), *OPTIONS[task], *place]
        race = ["run", f"hf:{MODELS[task]}", "--engines", engines, "--precision", "fp32,int8"]
        subprocess.run([*command, *race, *options], check=False)  # one may fail the gate
        subprocess.run([*command, "ship", "--to", ours, *place], check=True)
    python = environment(work / f"{task}-env", "-r", ours / "requirements.txt")
    manifest, items = json.loads((ours / "manifest.json").read_text()), items_in(task, data)
    printed = subprocess.check_output([python, ours / "predict.py", *items], text=True)
    again = score_of(task, data, [json.loads(line) for line in printed.splitlines()])
    raced = manifest["measured"]["score"]
    print(f"\n{manifest['contestant']} scored {raced:.5g} in the race, and {again:.5g} shipped")

    rivals = {"ours": (python, ours), "eager": (sys.executable, "-")}
    if task == "speech":
        from ctranslate2.converters import TransformersConverter

        converter = TransformersConverter(MODELS[task], copy_files=["tokenizer.json"])
        converted = converter.convert(str(work / "converted"), force=True)
        rivals["faster-whisper"] = environment(work / "peer", "faster-whisper==1.2.1"), converted
    commands = {
        name: [own, __file__, task, data, "--serve", name, folder]
        for name, (own, folder) in rivals.items()
    }
    size = ITEMS_IN_A_TURN[task]
    rounds = [(start, start + size) for start in range(0, len(items), size)]
    times = side_by_side(commands, (0, 2), rounds * (1 if task == "detection" else 2))
    ratios = ratios_to_ours(times)
    for name, own in times.items():
        target = f" (target {TARGETS[task][name]})" if name in TARGETS[task] else ""
        print(f"  {name:16} {statistics.mean(own):6.0f} ms  ours is {ratios[name]:.2f}x{target}")
    is_fast = all(ratios[name] >= least for name, least in TARGETS[task].items())
    return is_fast and abs(again - raced) < 1e-6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=MODELS)
    parser.add_argument("data", type=Path, help="a folder of LibriSpeech, WMT en-de or COCO")
    parser.add_argument("--work", help="keep the environments, the run and the shipped folder here")
    parser.add_argument("--engines", default=ENGINES)
    parser.add_argument("--serve", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve(arguments.task, arguments.data, *arguments.serve)
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        (work := Path(arguments.work or scratch).absolute()).mkdir(exist_ok=True)
        return int(not compare(arguments.task, arguments.data.absolute(), work, arguments.engines))


if __name__ == "__main__":
    sys.exit(main())
