"""ExecuTorch: torch.export, lowered to XNNPACK, and run without torch."""

import contextlib
import dataclasses
import functools
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np

from modelrace.engines.base import Engine, QuantizeJob, Shipped, Source
from modelrace.engines.executorch.predict import PROGRAM_FILE, decoders, method_of, runners
from modelrace.engines.executorch.profiler import profile_program
from modelrace.errors import BadInput
from modelrace.models.greedy import GreedyDecoder, fixed_steps
from modelrace.runner.launchers import Runtime
from modelrace.spec.exports import SUPPLIED, Exported
from modelrace.spec.graphs import DecoderGraph, Graph, Labels, Loaded, LoadedDecoder, LoadedGraph
from modelrace.spec.snapshot import Snapshot

if TYPE_CHECKING:
    import torch

    from modelrace.models.adapter import Adapter


class ExecuTorch(Engine):
    position = 3
    package = "executorch"
    export_task = "export-pte"
    export_imports = (
        "executorch.exir",
        "executorch.backends.xnnpack.partition.xnnpack_partitioner",
        "executorch.devtools.backend_debug",
    )
    supplied_suffixes: ClassVar[tuple[str, ...]] = (".pte",)
    precisions = {"cpu": ("fp32", "int8", "int4")}  # noqa: RUF012
    generator_precisions = ("int4",)
    quantize_imports = (*export_imports, "executorch.backends.xnnpack.quantizer.xnnpack_quantizer")
    dynamic = True
    keeps_layers = True
    options = {"backend": "xnnpack"}  # noqa: RUF012

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        # Without this variable the bindings import torch, and 600 MB of it count as ExecuTorch's.
        return Runtime(
            ("executorch.runtime",), (("EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT", "executorch"),)
        )

    def export(
        self, model: "Adapter", example: tuple["torch.Tensor", ...], folder: Path
    ) -> Exported:
        from modelrace.engines.executorch.lowering import lower, plain_attention
        from modelrace.models.programs import export_program

        with plain_attention():
            return lower(export_program(model, example), folder)

    def for_decoders(self) -> Engine:
        return ExecuTorchDecoder(self.setting)

    def recipes(self, snapshot: Snapshot) -> tuple[str, ...]:
        # One range for all of a transformer's activations loses too much to its outliers.
        return ("dynamic",) if snapshot.has_attention else ("static", "mixed", "dynamic")

    def quantize(self, job: QuantizeJob, folder: Path) -> Exported:
        from modelrace.engines.executorch.lowering import lower, plain_attention
        from modelrace.engines.executorch.quantize import quantized
        from modelrace.models.adapter import adapt
        from modelrace.models.programs import export_program, open_shapes
        from modelrace.models.sources.huggingface import with_linear_layers

        adapter, example = adapt(job.graph, job.graph.build())
        with plain_attention():
            program = export_program(with_linear_layers(adapter), example)
            shapes = open_shapes(job.graph.axes, len(example))
            return lower(quantized(job, program, shapes and shapes[0]), folder)

    def check_supplied(self, file: Path) -> list[Path]:
        with contextlib.suppress(OSError), file.open("rb") as opened:
            if opened.read(6)[4:] == b"ET":
                return [file]
        raise BadInput(f"{file.name} is not an ExecuTorch program.")

    def import_supplied(self, file: Path, graph: Graph, folder: Path) -> tuple[Exported, bool]:
        shutil.copyfile(file, folder / PROGRAM_FILE)
        # torch.export refuses a branch that it would have to freeze.
        return Exported([PROGRAM_FILE], None, SUPPLIED), True

    def load(self, source: Source) -> LoadedGraph:
        method, labels = self._method(source)
        return Loaded(
            labels,
            # Any other layout would be read as if it were contiguous.
            bind=lambda inputs: functools.partial(
                method.execute, [np.asarray(array, order="C") for array in inputs], False
            ),
            read=lambda outputs: [np.array(output) for output in outputs],
            profile=functools.partial(
                profile_program, source.artifact / PROGRAM_FILE, source.graph
            ),
        )

    def ship(self, source: Source, folder: Path) -> Shipped:
        return Shipped(runners, {"threads": source.threads}, [self.package])

    def devices(self) -> list[str]:
        from executorch.runtime import Runtime as ExecuTorchRuntime

        xnnpack = ExecuTorchRuntime.get().backend_registry.is_available("XnnpackBackend")
        return ["cpu"] if xnnpack else []

    def _method(self, source: Source) -> tuple[Any, Labels]:
        from executorch.extension.pybindings import portable_lib

        method = method_of(source.artifact / PROGRAM_FILE, source.threads)
        exact = self.setting.precision == "fp32" and not source.supplied
        return method, Labels(
            device=str(method.metadata.input_tensor_meta(0).device()),
            threads=portable_lib._threadpool_get_thread_count(),
            compute_precision=source.snapshot.compute_precision if exact else None,
        )


class ExecuTorchDecoder(ExecuTorch):
    """One decode step, with a KV cache of a fixed size in its buffers."""

    supplied_suffixes = ()

    def export_graph(self, graph: Graph, module: "torch.nn.Module", folder: Path) -> Exported:
        from modelrace.engines.executorch.lowering import lower_decoder
        from modelrace.models.weights import weights_on_disk

        decoder = cast(DecoderGraph, graph)
        with weights_on_disk(module, decoder.weights):
            return lower_decoder(module, decoder, folder, quantized=False)

    def recipes(self, snapshot: Snapshot) -> tuple[str, ...]:
        return ("grouped",) if self.setting.precision == "int4" else ("dynamic",)

    def quantize(self, job: QuantizeJob, folder: Path) -> Exported:
        from modelrace.engines.executorch.compress import compress
        from modelrace.engines.executorch.lowering import lower_decoder
        from modelrace.models.sources.huggingface import with_linear_layers

        model, precision = with_linear_layers(job.graph.build()), self.setting.precision
        scheme, group = compress(model, precision)
        lowered = lower_decoder(model, cast(DecoderGraph, job.graph), folder, quantized=True)
        return dataclasses.replace(lowered, weight_dtype=precision, scheme=scheme, group_size=group)

    def load(self, source: Source) -> LoadedGraph:
        method, labels = self._method(source)
        step = fixed_steps(
            lambda inputs: np.asarray(method.execute(inputs, False)[-1]),
            cast(DecoderGraph, source.graph).total_tokens,
        )
        return LoadedDecoder(labels, GreedyDecoder(step))

    def ship(self, source: Source, folder: Path) -> Shipped:
        graph = cast(DecoderGraph, source.graph)
        sizes = {"cache_tokens": graph.total_tokens, "step_tokens": graph.inputs[0].shape[1]}
        settings = {"threads": source.threads, **sizes}
        return Shipped(decoders, settings, [self.package], fixed_cache=True)


ENGINE = ExecuTorch
