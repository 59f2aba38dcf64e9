"""Choosing calibration samples, and writing them with eager's answers."""

import contextlib
import dataclasses
import hashlib
import itertools
import math
import random
from pathlib import Path
from typing import Any

import numpy as np
import torch

from modelrace.datasets.labels import key_of_label
from modelrace.datasets.samples import Dataset, Sample, draw
from modelrace.datasets.saved_samples import save_samples
from modelrace.datasets.survey import update_digest
from modelrace.digests import key_of
from modelrace.errors import BadInput
from modelrace.kinds import registry as kinds
from modelrace.kinds.plans import ScoringPlan
from modelrace.kinds.preprocessor import Preprocessor
from modelrace.models.adapter import as_tensors, output_arrays
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Arrays, write_arrays, write_probe
from modelrace.spec.cases import Data
from modelrace.spec.snapshot import CODE_FILE, EXAMPLE, Snapshot
from modelrace.usercode.importing import UserCode

_MOST_ROWS = 600
_MOST_BYTES = 256 << 20


class Calibrator:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, behaviour = snapshot, snapshot.behaviour
        self._kind = kinds.get(snapshot.kind)
        self._samples: list[Sample] = []
        if not (scored := snapshot.case.data):
            real = behaviour.probes[behaviour.typical[0]].startswith("real")
            self._source = "the example inputs" if real else "generated inputs"
            return
        self._code = UserCode(snapshot.case, snapshot.folder / CODE_FILE)
        batch_bytes = 4 * sum(math.prod(s.shape) for s in (*behaviour.inputs, *behaviour.outputs))
        fitting = max(1, _MOST_BYTES // max(1, batch_bytes)) * behaviour.batch_size
        most = min(self._kind.calibration_samples, fitting)
        dataset = self._dataset(scored)
        self._samples = _drawn(dataset, most)
        if not self._samples:
            raise BadInput(f"{dataset.name} holds no samples to calibrate on.")
        if self._kind.splits_samples:
            rows = map(len, map(self._preprocessor().rows_of, self._samples))
            fitting = sum(total <= _MOST_ROWS for total in itertools.accumulate(rows))
            self._samples = self._samples[: max(1, fitting)]
        seen = {_digest(s.value) for s in kinds.open_data(self._kind, scored, self._code).samples()}
        shared = sum(_digest(sample.value) in seen for sample in self._samples)
        count = len(self._samples)
        overlap = f"{'all' if shared == count else shared} of them also scored"
        self._source = (
            f"{count} samples of {dataset.name}, {overlap if shared else 'none of them scored'}"
        )

    def key(self) -> str:
        return key_of([self._source, *(_digest((s.value, s.label)) for s in self._samples)])

    def write(self, folder: Path) -> dict[str, Any]:
        """Gives the fields of a Calibration."""
        snapshot, behaviour = self._snapshot, self._snapshot.behaviour
        facts = {"source": self._source, "real": bool(self._samples)}
        if not self._samples:
            # Not the export example, which is of another size when axes are open.
            probes = [*behaviour.typical, *(() if behaviour.axes else (EXAMPLE,))]
            for index, probe in enumerate(probes):
                write_probe(folder, index, snapshot.inputs(probe), snapshot.expected(probe))
            counts = {"batches": len(probes), "samples": len(probes) * behaviour.batch_size}
            return facts | counts | {"decides": None, "labels": None}
        plan, model = ScoringPlan.read(snapshot.folder), self._kind.restore(snapshot)
        preprocessor, splits = self._preprocessor(), self._kind.splits_samples
        batches = preprocessor.batches(self._samples, behaviour.batch_size)
        rows = sum(len(preprocessor.rows_of(sample)) for sample in self._samples)
        count = math.ceil(rows / behaviour.batch_size)
        call = self._kind.eager_call(behaviour.call, plan.preprocessing)
        by_argmax = plan.threshold is None
        scorable = plan.labelled and not splits and not (plan.metric == "top1" and by_argmax)
        scorable &= plan.classes is None or self._classes(plan) is not None
        for index, (samples, arguments) in enumerate(batches):
            labels = _as_arrays([preprocessor.label_of(s) for s in samples]) if scorable else None
            if scorable := labels is not None:
                write_arrays(folder / f"labels-{index}.npz", labels)
            report("calibrate: eager's answers", index, count)
            inputs = self._fitting(
                arguments.arrays(), samples[0], splits or preprocessor.sizes_vary
            )
            with torch.no_grad():
                outputs = output_arrays(call.run(model, as_tensors(inputs)))
            write_probe(folder, index, inputs, outputs)
        if splits:
            save_samples(folder, self._samples)
        metric = self._kind.metrics.get(plan.metric or "")
        picks_class = metric and metric.picks_class and by_argmax
        return facts | {
            "batches": count,
            "samples": len(self._samples),
            "decides": plan.output if picks_class else None,
            "labels": self._classes(plan) if picks_class else None,
            "scorable": scorable or splits,
            "has_samples": splits,
            "features": plan.output if plan.features else None,
        }

    def _preprocessor(self) -> Preprocessor:
        folder, case = self._snapshot.folder, self._snapshot.case
        return self._kind.preprocessor(
            ScoringPlan.read(folder).preprocessing, folder, case, self._code
        )

    def _dataset(self, scored: Data) -> Dataset:
        case = self._snapshot.case
        if given := case.calibration or (case.recipe and case.recipe.data):
            return self._kind.open_dataset(given, self._code)
        with contextlib.suppress(BadInput):  # it has splits, and none is for training
            return self._kind.open_dataset(dataclasses.replace(scored, training=True), self._code)
        return self._kind.open_dataset(scored, self._code)

    def _fitting(self, arrays: dict[Any, np.ndarray], sample: Sample, may_vary: bool) -> Arrays:
        behaviour = self._snapshot.behaviour
        inputs = [arrays[place] for place in behaviour.call.places if place in arrays]
        found = [(array.shape, array.dtype.kind == "f") for array in inputs]
        wanted = [(spec.shape, spec.dtype == "fp32") for spec in behaviour.inputs]
        if found != wanted and not may_vary:
            raise BadInput(f"Can't calibrate on {sample.where}: it is unlike the scored samples.")
        return inputs

    def _classes(self, plan: ScoringPlan) -> list[int] | None:
        """None unless every label is one that the scored data has too."""
        keys = [key_of_label(sample.label) or "" for sample in self._samples]
        known = plan.classes
        return [known[key] for key in keys] if known and set(keys) <= set(known) else None


def _as_arrays(labels: list[Any]) -> Arrays | None:
    """None for labels of the user's own making, such as dicts."""
    plain = all(isinstance(label, str | int | float | np.ndarray | np.generic) for label in labels)
    arrays = [np.asarray(label) for label in labels] if plain else []
    return arrays if plain and not any(array.dtype.hasobject for array in arrays) else None


def _drawn(dataset: Dataset, count: int) -> list[Sample]:
    """Seeded, and in random order."""
    generator = random.Random(0)
    kept = draw(dataset.samples(), count, generator, f"calibrate: reading {dataset.name}")
    generator.shuffle(kept)
    return kept


def _digest(value: object) -> str:
    digest = hashlib.sha256()
    update_digest(digest, value)
    report("calibrate: comparing with the scored samples", 0, None)
    return digest.hexdigest()
