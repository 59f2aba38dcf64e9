"""How many wrong exports are called ok?

Each fault is planted in one layer of a small model, which is then exported to ONNX, OpenVINO or
TorchScript and raced with --artifact, on shapes alone. A fault counts only if that file gives
another answer to an input that production would bring, and modelrace never sees those inputs. Sound
exports race beside the faulty ones. It uses only the public interface, to run on older releases.
Exits with 1 when a target is missed.
"""

import argparse
import itertools
import json
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
import openvino as ov
import torch

import modelrace

sys.path.append(str(PLANTED := Path(__file__).resolve().with_name("planted")))
import faults

import models

SOUND, TARGET = "sound", 0.99


def export(model: torch.nn.Module, example: models.Inputs, file: Path) -> None:
    if file.suffix == ".onnx":
        torch.onnx.export(model, example, file, dynamo=False)
    elif file.suffix == ".xml":
        converted = ov.convert_model(model, example_input=example)
        ov.save_model(converted, file, compress_to_fp16=False)
    else:
        torch.jit.trace(model, example, check_trace=False).save(file)


def loaded(file: Path) -> Callable[..., Any]:
    if file.suffix == ".onnx":
        session = ort.InferenceSession(file)
        names = [port.name for port in session.get_inputs()]
        return lambda *inputs: session.run(
            None, dict(zip(names, map(np.array, inputs), strict=True))
        )
    if file.suffix == ".xml":
        compiled = ov.compile_model(file, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        return lambda *inputs: compiled([*map(np.array, inputs)]).to_tuple()
    module: Callable[..., Any] = torch.jit.load(file)
    return module


def write_exports(family: str, seed: int, folder: Path) -> dict[Path, str]:
    """Each file, and the kind of its fault."""
    example = models.production_inputs(family)[0]
    # OpenVINO itself cuts a timestamp to 32 bits.
    suffixes = [".onnx", ".pt"] + ([] if family == "events" else [".xml"])
    planted = [*faults.real_faults(family, seed, each_kind=3)]
    files = {}
    for number, (fault, suffix) in enumerate(
        [*((None, each) for each in suffixes), *zip(planted, itertools.cycle(suffixes))]
    ):
        model, file = models.build(family, seed), folder / f"{family}-{seed}-{number}{suffix}"
        export(faults.plant(model, fault) if fault else model, example, file)
        # A runtime may optimise a fault away, as OpenVINO does a cast to fp16 and back.
        if not fault or faults.is_wrong(loaded(file), family, seed):
            files[file] = fault.kind if fault else SOUND
    return files


def write_suite(folder: Path, seeds: int) -> dict[str, str]:
    kinds: dict[str, str] = {}
    entries: list[dict[str, Any]] = []
    for family, seed in itertools.product(models.FAMILIES, range(seeds)):
        files = write_exports(family, seed, folder)
        kinds |= {file.name: kind for file, kind in files.items()}
        entries.append(
            {
                "target": f"{PLANTED}/models.py:build",
                "name": f"{family}-{seed}",
                "args": {"family": family, "seed": seed},
                "input_shape": models.input_shapes(family),
                "artifact": [file.name for file in files],
            }
        )
    (folder / "suite.yaml").write_text(json.dumps({"models": entries}))
    return kinds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2, help="models of each family")
    parser.add_argument("--store", help="keep the run here")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        kinds = write_suite(folder, arguments.seeds)
        store = arguments.store or folder / "store"
        options = {"engines": ["eager"], "threads": 1, "runs": 4, "warmup": 1}
        rows = modelrace.run(folder / "suite.yaml", store=store, **options)
    count, caught = Counter(kinds.values()), Counter[str]()
    for row in rows[rows.engine != "eager"].itertuples():
        kind = kinds[row.contestant.partition(":")[2]]
        caught[kind] += row.status == "mismatch"
        if row.status != ("ok" if kind == SOUND else "mismatch"):
            print(f"{kind}: {row.contestant} is {row.status}", row.reason or "")
    sound, false_alarms = count.pop(SOUND), caught.pop(SOUND)
    for kind in count:
        print(f"{kind:28}{caught[kind]:4} of {count[kind]}")
    share = caught.total() / count.total()
    print(f"{caught.total()} of {count.total()} faults of {len(count)} kinds caught: {share:.1%}")
    print(f"{false_alarms} of {sound} sound exports called a mismatch")
    return int(share < TARGET or false_alarms > 0)


if __name__ == "__main__":
    sys.exit(main())
