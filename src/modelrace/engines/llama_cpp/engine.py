"""llama.cpp: a GGUF file, written from the model's own weights or supplied, built for the host."""

import contextlib
import dataclasses
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from modelrace.engines.base import Engine, QuantizeJob, Shipped, Source
from modelrace.engines.llama_cpp.predict import GGUF_FILE, LlamaContext, decoders
from modelrace.environments.side import SideEnvironment
from modelrace.errors import BadInput, ModelraceError, Unsupported
from modelrace.models.greedy import GreedyDecoder
from modelrace.runner.launchers import Runtime
from modelrace.spec.exports import SUPPLIED, Exported
from modelrace.spec.graphs import DecoderGraph, Graph, Labels, LoadedDecoder, LoadedGraph
from modelrace.spec.snapshot import Snapshot

if TYPE_CHECKING:
    import torch

_HERE = Path(__file__).parent


class LlamaCpp(Engine):
    position = 10
    package = "llama-cpp-python"
    export_task = "convert-gguf"
    default = False
    supplied_suffixes = (".gguf",)
    precisions = {"cpu": ("fp32", "fp16", "int8", "int4")}  # noqa: RUF012
    stored_only = ("fp16",)
    quantizes_export = True
    cache_grows = True
    environment = SideEnvironment(
        "llama-cpp",
        _HERE / "llama-cpp.txt",
        size_gb=0.1,
        borrows=True,
        cmake_package=package,
        cmake_arguments=(
            "-DGGML_NATIVE=ON",
            "-DGGML_METAL=OFF",
            "-DLLAVA_BUILD=OFF",
            f"-DCMAKE_PROJECT_llama.cpp_INCLUDE={_HERE / 'library-only.cmake'}",
        ),
    )

    @property
    def options(self) -> Mapping[str, Any]:
        """Its own default is a cache in 16 bits, with flash attention."""
        return {"fp32_cache": self.setting.precision == "fp32"}

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        return Runtime(("llama_cpp",))

    def for_graph(self, graph: Graph) -> Engine:
        if not isinstance(graph, DecoderGraph):
            raise Unsupported("llama-cpp runs no exported graph: it takes causal language models")
        return self

    def recipes(self, snapshot: Snapshot) -> tuple[str, ...]:
        return ("q4_0", "q4_k_m") if self.setting.precision == "int4" else ("q8_0",)

    def export_graph(self, graph: Graph, module: "torch.nn.Module", folder: Path) -> Exported:
        from modelrace.engines.llama_cpp.convert import write_gguf

        file, halved = folder / GGUF_FILE, self.setting.precision == "fp16"
        write_gguf(module, cast(DecoderGraph, graph), file, halved)
        return dataclasses.replace(_described(file, graph), method="gguf")

    def quantize(self, job: QuantizeJob, folder: Path) -> Exported:
        from modelrace.engines.llama_cpp.quantize import write_quantized

        assert job.exported
        calibrated = write_quantized(job.exported / GGUF_FILE, job, folder / GGUF_FILE)
        exported = _described(folder / GGUF_FILE, job.graph)
        if exported.precision != self.setting.precision:
            raise Unsupported(
                f"its rows are too short for {job.recipe}, and gave {exported.scheme}"
            )
        return dataclasses.replace(exported, calibrated=calibrated)

    def check_supplied(self, file: Path) -> list[Path]:
        with contextlib.suppress(OSError), file.open("rb") as opened:
            if opened.read(4) == b"GGUF":
                return [file]
        raise BadInput(f"{file.name} is not a GGUF file.")

    def import_supplied(self, file: Path, graph: Graph, folder: Path) -> tuple[Exported, bool]:
        from modelrace.engines.llama_cpp.vocabulary import require_same_size

        require_same_size(file, cast(DecoderGraph, graph))
        shutil.copyfile(file, folder / GGUF_FILE)
        return dataclasses.replace(_described(folder / GGUF_FILE, graph), method=SUPPLIED), True

    def load(self, source: Source) -> LoadedGraph:
        context = LlamaContext(source.artifact / GGUF_FILE, self._settings(source))
        exact = self.setting.precision == "fp32"
        labels = Labels(
            "cpu", context.threads, "fp32" if exact else None, instructions=_instructions()
        )
        return LoadedDecoder(labels, GreedyDecoder(context.step))

    def ship(self, source: Source, folder: Path) -> Shipped:
        from modelrace.engines.llama_cpp.vocabulary import disagreement

        if problem := disagreement(folder / GGUF_FILE, cast(DecoderGraph, source.graph)):
            raise ModelraceError(f"{problem}, so llama.cpp's own tools would misread prompts")
        return Shipped(decoders, self._settings(source), [self.package])

    def devices(self) -> list[str]:
        return ["cpu"]

    def _settings(self, source: Source) -> dict[str, Any]:
        graph = cast(DecoderGraph, source.graph)
        batch, length = graph.inputs[0].shape
        sizes = {"batch": batch, "cache_tokens": length + graph.new_tokens}
        return {**self.options, **sizes, "threads": source.threads}


def _described(file: Path, graph: Graph) -> Exported:
    from modelrace.engines.llama_cpp.contents import describe_weights
    from modelrace.engines.llama_cpp.vocabulary import disagreement

    exported = describe_weights(file)
    if not (problem := disagreement(file, cast(DecoderGraph, graph))):
        return exported
    remarks = (exported.remark, f"it races on the model's ids, but can't be shipped: {problem}")
    return dataclasses.replace(exported, remark="; ".join(filter(None, remarks)))


def _instructions() -> str:
    """It prints them as "CPU : SSE3 = 1 | AVX2 = 1 | "."""
    import llama_cpp

    parts = llama_cpp.llama_print_system_info().decode().split("|")
    pairs = (part.rpartition(":")[2].partition("=") for part in parts)
    return " ".join(name.strip() for name, _, value in pairs if value.strip() not in ("", "0"))


ENGINE = LlamaCpp
