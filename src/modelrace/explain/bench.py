"""Exporting a part of a model on its own, and running it on the engine."""

import dataclasses
import functools
import math
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from torch import nn

from modelrace.datasets.calibration import Calibration
from modelrace.engines import registry
from modelrace.engines.base import QuantizeJob, Source
from modelrace.models.adapter import as_tensors, dtype_name
from modelrace.runner.host import int8_saturates
from modelrace.runner.protocol import report, scratch
from modelrace.spec.arrays import Arrays, write_probe
from modelrace.spec.calls import Call, Slot, to_template
from modelrace.spec.exports import LoadSpec
from modelrace.spec.graphs import MAIN, Graph, Loaded
from modelrace.spec.parity import Parity
from modelrace.spec.settings import Setting
from modelrace.spec.snapshot import TensorSpec


class Bench:
    def __init__(self, spec: LoadSpec) -> None:
        self._spec, self._exports = spec, 0
        self._setting = dataclasses.replace(spec.setting.as_exported, remedy="")

    def answer(self, model: nn.Module, inputs: Arrays) -> Arrays:
        with tempfile.TemporaryDirectory(dir=scratch()) as folder:
            graph = self._export(self._setting, model, inputs, Path(folder))
            return self._run(graph, Path(folder), [inputs])[0]

    def quantized_answers(
        self, model: nn.Module, samples: Sequence[tuple[Arrays, Arrays]]
    ) -> list[Arrays]:
        """By the recipe that quantises most. It is calibrated on the samples that it answers."""
        engine, snapshot = registry.get(self._setting), self._spec.snapshot
        with tempfile.TemporaryDirectory(dir=scratch()) as top:
            plain, calibration, folder = (Path(tempfile.mkdtemp(dir=top)) for _ in range(3))
            for index, sample in enumerate(samples):
                write_probe(calibration, index, *sample)
            graph = _graph_of(model, samples[0][0])
            if engine.quantizes_export:
                self._export(Setting(self._setting.engine), model, samples[0][0], plain)
            data = Calibration(calibration, len(samples), len(samples), "", True, None, None)
            recipe = engine.recipes(snapshot)[0]
            job = QuantizeJob(recipe, snapshot, graph, plain, data, may_saturate=int8_saturates())
            engine.quantize(job, folder)
            return self._run(graph, folder, [inputs for inputs, _ in samples])

    def _export(self, setting: Setting, model: nn.Module, inputs: Arrays, folder: Path) -> Graph:
        self._exports += 1
        report("explain: exporting parts of the model", self._exports, None)
        graph = _graph_of(model, inputs)
        registry.get(setting).export_graph(graph, model, folder)
        return graph

    def _run(self, graph: Graph, folder: Path, batches: Sequence[Arrays]) -> list[Arrays]:
        source = Source(self._setting, self._spec.snapshot, folder, self._spec.threads, graph=graph)
        loaded = cast(Loaded, registry.get(self._setting).load(source))
        return [loaded.read(loaded.bind(inputs)()) for inputs in batches]


def own_error(parity: Parity, tolerance: float) -> float:
    """A difference that has no size, such as NaN or another shape, is infinite."""
    return math.inf if parity.problem and parity.max_rel_diff <= tolerance else parity.max_rel_diff


@functools.cache
def flat_call(count: int) -> Call:
    slots = tuple(to_template(Slot(index)) for index in range(count))
    return Call(
        slots, {}, tuple(f"input_{i}" for i in range(count)), tuple((i,) for i in range(count))
    )


def _graph_of(model: nn.Module, inputs: Arrays) -> Graph:
    call = flat_call(len(inputs))
    tensors = zip(call.names, as_tensors(inputs), strict=True)
    return Graph(
        name=MAIN,
        build=lambda: model,
        call=call,
        inputs=tuple(TensorSpec(n, tuple(t.shape), dtype_name(t.dtype)) for n, t in tensors),
        probe=lambda _: inputs,
        mutates_inputs=True,
    )
