"""Does `modelrace explain` put a planted faulty layer first?

In each of 20 models, one layer is wrong only while it is exported. The model races on OpenVINO or
ONNX Runtime, and beside that a supplied export with the same fault. Both are explained.
Exits with 1 when a target is missed.
"""

import argparse
import itertools
import json
import random
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

from wrong_exports import PLANTED, export, faults, models

import modelrace
from modelrace.api.results import explain_stored
from modelrace.runner.launchers import launchers
from modelrace.store.layout import Store

MODELS, TARGET = 20, 18
SUFFIXES = {"onnxruntime": ".onnx", "openvino": ".xml"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", help="keep the runs here")
    warnings.simplefilter("ignore")
    first = Counter[str]()
    with tempfile.TemporaryDirectory() as temporary, launchers.held():
        folder = Path(temporary)
        store = Store.at(parser.parse_args().store or folder / "store")
        for engine, planted in write_suites(folder).items():
            options = {"engines": [engine], "threads": 1, "runs": 4, "warmup": 1}
            rows = modelrace.run(folder / f"{engine}.yaml", store=store.address, **options)
            for row in rows[rows.engine == engine].itertuples():
                fault, found = planted[row.model], f"nothing, as it is {row.status}"
                if row.status == "mismatch":
                    blames = explain_stored(
                        store, row.run_id, row.contestant, row.model, None, None
                    )
                    found = next((b["module"] for b in blames[1] if b["problem"]), "nothing")
                first["own" if row.contestant == engine else "supplied"] += found == fault.layer
                print(f"{row.model}, {row.contestant}: {fault.kind} in {fault.layer}: {found}")
    for whose in ("own", "supplied"):
        print(f"{whose} exports: first in {first[whose]} of {MODELS} (target {TARGET})")
    return int(min(first["own"], first["supplied"]) < TARGET)


def write_suites(folder: Path) -> dict[str, dict[str, faults.Fault]]:
    """A suite for each engine. Gives the fault in each of its models."""
    planted: dict[str, dict[str, faults.Fault]] = {engine: {} for engine in SUFFIXES}
    entries: dict[str, list[object]] = {engine: [] for engine in SUFFIXES}
    for seed, family in zip(range(MODELS), itertools.cycle(models.FAMILIES)):
        engine, name = [*SUFFIXES][seed % 2], f"{family}-{seed}"
        fault = random.Random(seed).choice([*faults.real_faults(family, seed, each_kind=1)])
        file = folder / f"{name}{SUFFIXES[engine]}"
        example = models.production_inputs(family)[0]
        export(faults.plant(models.build(family, seed), fault), example, file)
        planted[engine][name] = fault
        entries[engine].append(
            {
                "target": f"{PLANTED}/faults.py:exported_wrongly",
                "name": name,
                "args": {"family": family, "seed": seed, "kind": fault.kind, "layer": fault.layer},
                "input_shape": models.input_shapes(family),
                "artifact": file.name,
            }
        )
    for engine, own in entries.items():
        (folder / f"{engine}.yaml").write_text(json.dumps({"models": own}))
    return planted


if __name__ == "__main__":
    sys.exit(main())
