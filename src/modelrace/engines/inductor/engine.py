"""torch.compile with its default backend, and the whole model in one graph."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modelrace.engines.base import Shipped, Source
from modelrace.engines.torch_based.base import COMPILER_IMPORTS, TorchEngine
from modelrace.errors import Unsupported
from modelrace.runner.launchers import Runtime
from modelrace.spec.graphs import DecoderGraph, LoadedGraph
from modelrace.spec.snapshot import Snapshot


class Inductor(TorchEngine):
    position = 6
    default = False
    compiles = True
    named_variants = {"cudagraphs": ("cuda",)}  # noqa: RUF012

    @property
    def options(self) -> Mapping[str, Any]:
        mode = {"mode": "reduce-overhead"} if self.setting.variant == "cudagraphs" else {}
        return {"backend": "inductor", "fullgraph": True, **mode}

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        return Runtime((*super().runtime(snapshot).imports, *COMPILER_IMPORTS))

    def compile_key(self, threads: int) -> dict[str, Any]:
        from modelrace.engines.torch_based import compiler

        return compiler.key(self.setting, threads)

    def compile(self, source: Source, folder: Path) -> tuple[LoadedGraph, float]:
        from modelrace.engines.torch_based import compiler, modules

        compiler.keep_kernels_in(folder)
        model = modules.move_model(source.graph.build(), self.setting)
        labels = modules.labels_of(model, source)
        return compiler.compiled(model, source, labels, "inductor", self.options.get("mode"))

    def load(self, source: Source) -> LoadedGraph:
        from modelrace.engines.torch_based import compiler

        return self.compile(source, compiler.copy_of_kernels(source))[0]

    def ship(self, source: Source, folder: Path) -> Shipped:
        from modelrace.engines.torch_based import modules

        if isinstance(source.graph, DecoderGraph):
            raise Unsupported("modelrace has no predict.py that generates under torch.compile")
        dynamic = bool(source.graph.axes)
        return modules.ship_pickled(source, folder, {**self.options, "dynamic": dynamic})


ENGINE = Inductor
