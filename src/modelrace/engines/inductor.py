"""torch.compile with its default backend, and the whole model in one graph."""

from pathlib import Path
from typing import Any

from modelrace.engines.base import Loaded, Source
from modelrace.engines.torch_engine import TorchEngine
from modelrace.models.snapshot import Snapshot
from modelrace.runner.children import Runtime

COMPILER_IMPORTS = ("torch._inductor.compile_fx",)


class Inductor(TorchEngine):
    default = False
    compiles = True
    generates = True
    options = {"backend": "inductor", "fullgraph": True, "dynamic": False}  # noqa: RUF012

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        return Runtime((*super().runtime(snapshot).imports, *COMPILER_IMPORTS))

    def compile_key(self, threads: int) -> dict[str, Any]:
        from modelrace.engines import torch_compile

        return torch_compile.key(self.setting, threads)

    def compile(self, source: Source, folder: Path) -> tuple[Loaded, float]:
        from modelrace.engines import torch_compile, torch_module
        from modelrace.models.weights import restore

        torch_compile.keep_kernels_in(folder)
        model = torch_module.placed(restore(source.snapshot), self.setting)
        labels = torch_module.labels_of(model, source)
        return torch_compile.compiled(model, source, labels, "inductor")

    def load(self, source: Source) -> Loaded:
        from modelrace.engines import torch_compile

        return self.compile(source, torch_compile.copy_of_kernels(source))[0]
