"""Intel Extension for PyTorch: ipex.optimize, alone or under torch.compile."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelrace.engines.base import Source
from modelrace.engines.torch_based.base import COMPILER_IMPORTS, TorchEngine
from modelrace.environments.side import SideEnvironment
from modelrace.runner.launchers import Runtime
from modelrace.spec.graphs import Labels, LoadedGraph
from modelrace.spec.snapshot import Snapshot

if TYPE_CHECKING:
    import torch

_BACKENDS = {"optimize": None, "compile-ipex": "ipex", "compile-inductor": "inductor"}


class Ipex(TorchEngine):
    position = 7
    package = "intel-extension-for-pytorch"
    default = False
    variants = tuple(_BACKENDS)
    precisions = {"cpu": ("fp32", "bf16"), "xpu": ("fp32", "bf16")}  # noqa: RUF012
    environment = SideEnvironment(
        "ipex",
        Path(__file__).with_name("ipex.txt"),
        size_gb=7,
        newest_python=(3, 13),
        x86_linux_only=True,
    )

    @property
    def compiles(self) -> bool:
        return self._backend is not None

    @property
    def options(self) -> Mapping[str, Any]:
        compiling = {"backend": self._backend, "fullgraph": True}
        return {"ipex.optimize": True, **(compiling if self._backend else {})}

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        compiler = COMPILER_IMPORTS if self._backend else ()
        return Runtime(
            (*super().runtime(snapshot).imports, "intel_extension_for_pytorch", *compiler)
        )

    def compile_key(self, threads: int) -> dict[str, Any]:
        from modelrace.engines.torch_based import compiler

        return compiler.key(self.setting, threads)

    def compile(self, source: Source, folder: Path) -> tuple[LoadedGraph, float]:
        from modelrace.engines.torch_based import compiler

        assert self._backend
        compiler.keep_kernels_in(folder)
        model, labels = self._optimised(source)
        return compiler.compiled(model, source, labels, self._backend)

    def load(self, source: Source) -> LoadedGraph:
        from modelrace.engines.torch_based import modules

        if self._backend:
            from modelrace.engines.torch_based import compiler

            return self.compile(source, compiler.copy_of_kernels(source))[0]
        model, labels = self._optimised(source)
        return modules.wrap_module(model, source, labels, source.graph.call)

    @property
    def _backend(self) -> str | None:
        return _BACKENDS.get(self.setting.variant)

    def _optimised(self, source: Source) -> tuple["torch.nn.Module", Labels]:
        import intel_extension_for_pytorch as ipex
        import torch

        from modelrace.engines.torch_based import modules

        model = modules.move_model(source.graph.build(), self.setting)
        labels = modules.labels_of(model, source)
        half = modules.HALVES.get(self.setting.precision)
        # torch.compile can't see into packed weights, and each backend packs its own.
        packs = self._backend is None and self.setting.device_type == "cpu"
        if half and not torch.ops.mkldnn._is_mkldnn_bf16_supported():
            packs = False
        model = ipex.optimize(model, half, inplace=True, weights_prepack=packs)
        return model, dataclasses.replace(labels, threads=torch.get_num_threads())


ENGINE = Ipex
