"""What the engines that run a torch module declare in common."""

from collections.abc import Mapping
from typing import ClassVar

from modelrace.engines.base import Engine
from modelrace.models.snapshot import Snapshot
from modelrace.runner.children import Runtime


class TorchEngine(Engine):
    """One that runs a torch module, on torch's devices."""

    package = "torch"
    precisions: ClassVar[Mapping[str, tuple[str, ...]]] = dict.fromkeys(
        ("cpu", "cuda", "xpu", "mps"), ("fp32", "bf16", "fp16")
    )

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        return Runtime(snapshot.imports if snapshot else ("torch",))

    def devices(self) -> list[str]:
        from modelrace.engines import torch_module

        return torch_module.devices()

    def has_precision(self) -> bool:
        from modelrace.engines import torch_module

        return torch_module.has_precision(self.setting)
