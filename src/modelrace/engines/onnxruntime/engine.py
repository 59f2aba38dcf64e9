"""ONNX Runtime: torch.export, translated to ONNX, and run without torch."""

import functools
import os
import shutil
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np

from modelrace.engines.base import Engine, QuantizeJob, Shipped, Source
from modelrace.engines.node_names import module_of_onnx_node
from modelrace.engines.onnxruntime import remedies
from modelrace.engines.onnxruntime.predict import (
    BoundBuffers,
    cached_step,
    decoders,
    runners,
    session_of,
)
from modelrace.engines.onnxruntime.profiler import profile_session
from modelrace.errors import BadInput, Unsupported
from modelrace.models.greedy import GreedyDecoder
from modelrace.runner.launchers import Runtime
from modelrace.runner.protocol import scratch
from modelrace.spec.arrays import Arrays
from modelrace.spec.blame import Intermediate
from modelrace.spec.exports import SEVEN_BITS, SUPPLIED, Exported
from modelrace.spec.graphs import (
    MAIN,
    DecoderGraph,
    Graph,
    Labels,
    Loaded,
    LoadedDecoder,
    LoadedGraph,
    port_names,
)
from modelrace.spec.settings import Knob, halvings
from modelrace.spec.snapshot import Snapshot

if TYPE_CHECKING:
    import torch

    from modelrace.models.adapter import Adapter

_FILE = "model.onnx"
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_BOUND = "bound"
_FOR_CUDA = "onnxruntime-gpu[cuda,cudnn]"
_TYPE_NAMES = {"FLOAT": "fp32", "FLOAT16": "fp16", "BFLOAT16": "bf16", "DOUBLE": "fp64"}
_TYPE_NAMES |= {"INT8": "int8", "UINT8": "uint8", "INT4": "int4", "UINT4": "uint4"}


class OnnxRuntime(Engine):
    position = 5
    package = "onnxruntime"
    export_task = "export-onnx"
    export_imports = (
        "torch.export._trace",
        "torch.onnx._internal.exporter._core",
        "onnxscript.function_libs.torch_lib.ops",
        "onnxscript.optimizer",
    )
    supplied_suffixes: ClassVar[tuple[str, ...]] = (".onnx",)
    precisions = {"cpu": ("fp32", "int8", "int4"), "cuda": ("fp32", "fp16", "tf32")}  # noqa: RUF012
    named_variants = {_BOUND: ("cpu", "cuda")}  # noqa: RUF012
    generator_precisions = ("int4",)
    cache_grows = True
    dynamic = True
    concurrent = True
    quantizes_export = True
    keeps_layers = True
    quantize_imports = ("onnxruntime.quantization",)

    @property
    def options(self) -> Mapping[str, Any]:
        return {"provider": _CUDA if self.setting.device_type == "cuda" else _CPU}

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        return Runtime(("onnxruntime",))

    def knobs(self, snapshot: Snapshot, threads: int) -> Mapping[str, Sequence[Knob]]:
        if self.setting.concurrent:
            return {"requests": ("auto", *halvings(threads)[1:-1])}
        return {"spinning": (True, False), "memory_arena": (True, False)}

    def for_decoders(self) -> Engine | None:
        """On a GPU, each step would copy the whole cache to the host and back."""
        is_plain = self.setting.device_type == "cpu" and self.setting.variant != _BOUND
        return OnnxRuntimeDecoder(self.setting) if is_plain else None

    def parts(self, graph: Graph) -> Sequence[Graph]:
        if (parts := super().parts(graph))[1:] and self.setting.variant == _BOUND:
            raise Unsupported("a cache that grows can't stay in bound buffers")
        return parts

    def recipes(self, snapshot: Snapshot) -> tuple[str, ...]:
        if snapshot.is_hybrid:
            return ("convolutions", "dynamic", "smoothed")
        # Static ranges lose more to a transformer's outliers, and are no faster there.
        return ("dynamic", "smoothed") if snapshot.has_attention else ("static", "mixed", "dynamic")

    def remedies(self, snapshot: Snapshot) -> tuple[str, ...]:
        return remedies.ALL

    def quantize(self, job: QuantizeJob, folder: Path) -> Exported:
        from modelrace.engines.onnxruntime.quantize import uses_seven_bits, write_quantized

        assert job.exported
        write_quantized(job.exported / _FILE, job, folder / _FILE)
        files = _files_in(folder)
        notes = SEVEN_BITS if uses_seven_bits(job) else ""
        return Exported(files, _weight_dtype(_graph(folder / _FILE)), recipe_notes=notes)

    def export(
        self, model: "Adapter", example: tuple["torch.Tensor", ...], folder: Path
    ) -> Exported:
        from modelrace.engines.onnxruntime.export import write_onnx

        method, frozen_at = write_onnx(model, example, folder / _FILE, self.setting)
        files = _files_in(folder)
        return Exported(files, _weight_dtype(_graph(folder / _FILE)), method, frozen_at=frozen_at)

    def check_supplied(self, file: Path) -> list[Path]:
        from onnx.external_data_helper import _get_all_tensors

        try:
            model = _graph(file)
        except Exception as error:
            raise BadInput(f"{file.name} is not an ONNX model.") from error
        if not model.graph.output:
            raise BadInput(f"{file.name} is not an ONNX model.")
        entries = (entry for tensor in _get_all_tensors(model) for entry in tensor.external_data)
        names = sorted({entry.value for entry in entries if entry.key == "location"})
        for name in names:
            if ".." in Path(name).parts or Path(name).is_absolute() or name == _FILE:
                raise BadInput(f"{file.name} keeps its weights in {name}, which can't be copied.")
            if not (file.parent / name).is_file():
                raise BadInput(f"{file.name} needs its weights, {name}, beside it.")
        return [file, *(file.parent / name for name in names)]

    def import_supplied(self, file: Path, graph: Graph, folder: Path) -> tuple[Exported, bool]:
        names = [str(path.relative_to(file.parent)) for path in self.check_supplied(file)[1:]]
        for source, name in ((file, _FILE), *((file.parent / name, name) for name in names)):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)
        model = _graph(file)
        nodes = [*model.graph.node, *(node for each in model.functions for node in each.node)]
        branches = any(node.op_type in ("If", "Loop") for node in nodes)
        return Exported([_FILE, *names], _weight_dtype(model), SUPPLIED), branches

    def load(self, source: Source) -> LoadedGraph:
        callers, trace = self._callers(source), scratch() / "trace" if source.profiling else None
        session = session_of(source.artifact / _FILE, self._settings(source), trace)
        # When CUDA doesn't start, the session is made on the CPU with only a warning.
        taken = session.get_provider_options()[session.get_providers()[0]]
        cuda = taken.get("device_id")
        device = "cpu" if cuda is None else f"cuda:{cuda}" if ":" in self.setting.device else "cuda"
        exact = self.setting.precision == "fp32" and not source.supplied
        precision = source.snapshot.compute_precision if exact else None
        tf32 = taken.get("use_tf32") == "1" and os.environ.get("NVIDIA_TF32_OVERRIDE") != "0"
        labels = Labels(
            device,
            threads=session.get_session_options().intra_op_num_threads + callers - 1,
            compute_precision="tf32" if tf32 else precision,
        )
        return self._loaded(session, labels, source)

    def _loaded(self, session: Any, labels: Labels, source: Source) -> LoadedGraph:
        feeds = _feeds([port.name for port in session.get_inputs()], source)
        settings = self._settings(source)

        def bind(inputs: Arrays) -> Callable[[], Any]:
            named = {name: inputs[index] for name, index in feeds.items()}
            if settings["bound"]:
                return functools.partial(BoundBuffers(session, settings), named)
            return functools.partial(session.run, None, named)

        def bind_on_device(inputs: Arrays) -> Callable[[], None]:
            buffers = BoundBuffers(session, settings)
            buffers.fill({name: inputs[index] for name, index in feeds.items()})
            return buffers.compute

        return Loaded(
            labels,
            bind,
            lanes=[bind] * self._callers(source) if self.setting.concurrent else (),
            read=lambda outputs: [np.array(output) for output in outputs],
            profile=functools.partial(profile_session, session),
            bind_on_device=None if labels.device == "cpu" else bind_on_device,
        )

    def intermediate_values(self, source: Source, inputs: Arrays) -> list[Intermediate]:
        import onnx

        model, file = onnx.load(source.artifact / _FILE), scratch() / _FILE
        known = {port.name for port in model.graph.output}
        modules = {
            name: module_of_onnx_node(node.name, {p.key: p.value for p in node.metadata_props})
            for node in model.graph.node
            for name in filter(None, node.output)
        }
        model.graph.output.extend(onnx.ValueInfoProto(name=n) for n in modules if n not in known)
        onnx.save(model, file, save_as_external_data=True)
        session = session_of(file, self._settings(source) | {"optimize": False})
        feeds = _feeds([port.name for port in session.get_inputs()], source)
        values = session.run([*modules], {name: inputs[index] for name, index in feeds.items()})
        pairs = zip(values, modules.values(), strict=True)
        return [Intermediate(*pair) for pair in pairs if isinstance(pair[0], np.ndarray)]

    def ship(self, source: Source, folder: Path) -> Shipped:
        feeds = _feeds([port.name for port in _inputs_of(_graph(folder / _FILE))], source)
        package = _FOR_CUDA if self.setting.device_type == "cuda" else self.package
        return Shipped(runners, self._settings(source) | {"feeds": feeds}, [package])

    def devices(self) -> list[str]:
        import onnxruntime as ort

        if _CUDA not in ort.get_available_providers():
            return ["cpu"]
        import torch  # the provider is listed whether or not there is a GPU

        return ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]

    def has_precision(self) -> bool:
        from modelrace.engines.torch_based import devices

        return devices.has_precision(self.setting)

    def _callers(self, source: Source) -> int:
        wanted: int = self.knob("requests", source.threads) if self.setting.concurrent else 1
        return min(wanted, source.threads)

    def _settings(self, source: Source) -> dict[str, Any]:
        return {
            **self.options,
            "device_id": self.setting.device.partition(":")[2] or "0",
            # Each caller's own thread computes too, beside the session's pool.
            "intra_op_num_threads": source.threads - self._callers(source) + 1,
            "memory_arena": self.knob("memory_arena", True),
            "spinning": self.knob("spinning", True),
            "takes_turns": source.graph.name != MAIN,
            "optimize": remedies.NO_FUSION not in self.setting.remedy,
            "tf32": self.setting.precision == "tf32",
            "bound": self.setting.variant == _BOUND,
        }


class OnnxRuntimeDecoder(OnnxRuntime):
    """One decode step, with fused attention, called once for each token."""

    supplied_suffixes = ()

    def export_graph(self, graph: Graph, module: "torch.nn.Module", folder: Path) -> Exported:
        from modelrace.engines.onnxruntime.decoder import write_decoder

        write_decoder(module, cast(DecoderGraph, graph), folder / _FILE)
        return Exported(_files_in(folder), _weight_dtype(_graph(folder / _FILE)), "transformers")

    def recipes(self, snapshot: Snapshot) -> tuple[str, ...]:
        return ("grouped", "mixed") if self.setting.precision == "int4" else ("grouped",)

    def quantize(self, job: QuantizeJob, folder: Path) -> Exported:
        from modelrace.engines.onnxruntime.blocks import write_grouped

        assert job.exported
        bits = int(self.setting.precision.removeprefix("int"))
        scheme, group = write_grouped(job.exported / _FILE, folder / _FILE, bits, job.recipe)
        size = (folder / f"{_FILE}.data").stat().st_size
        files, precision = _files_in(folder), self.setting.precision
        return Exported(files, precision, scheme=scheme, group_size=group, weight_bytes=size)

    def ship(self, source: Source, folder: Path) -> Shipped:
        return Shipped(decoders, self._settings(source), [self.package])

    def _loaded(self, session: Any, labels: Labels, source: Source) -> LoadedGraph:
        steps = cast(DecoderGraph, source.graph).new_tokens
        profile = functools.partial(profile_session, session, runs_in_a_call=steps)
        return LoadedDecoder(labels, GreedyDecoder(cached_step(session)), profile=profile)


def _files_in(folder: Path) -> list[str]:
    return sorted(file.name for file in folder.iterdir())


def _inputs_of(model: Any) -> list[Any]:
    weights = {tensor.name for tensor in model.graph.initializer}
    return [port for port in model.graph.input if port.name not in weights]


def _feeds(ports: list[str], source: Source) -> dict[str, int]:
    """Which of the model's inputs each port takes: by name, else in order."""
    names = source.graph.call.names
    for known in (list(names), port_names(names)):
        if set(ports) <= set(known):
            return {port: known.index(port) for port in ports}
    if not source.supplied:  # as stored exports of earlier releases have them
        return {port: int(port.removeprefix("input_")) for port in ports}
    if len(ports) != len(names):
        raise Unsupported(f"it takes {', '.join(ports)}, and the model takes {', '.join(names)}")
    return {port: index for index, port in enumerate(ports)}


def _graph(file: Path) -> Any:
    import onnx

    return onnx.load(file, format="protobuf", load_external_data=False)


def _weight_dtype(model: Any) -> str | None:
    import onnx

    sizes: Counter[str] = Counter()
    for tensor in model.graph.initializer:
        if name := _TYPE_NAMES.get(onnx.TensorProto.DataType.Name(tensor.data_type)):
            sizes[name] += int(np.prod(tensor.dims))
    return max(sizes, key=sizes.__getitem__, default=None)


ENGINE = OnnxRuntime
