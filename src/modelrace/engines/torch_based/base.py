"""What the engines that run a torch module declare in common."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from modelrace.engines.base import Engine
from modelrace.runner.launchers import Runtime
from modelrace.spec.settings import Device, Knob
from modelrace.spec.snapshot import Snapshot

COMPILER_IMPORTS = ("torch._inductor.compile_fx",)
FLOATS = ("fp32", "bf16", "fp16")


class TorchEngine(Engine):
    """One that runs a torch module, on torch's devices."""

    package = "torch"
    dynamic = True
    precisions: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "cpu": FLOATS,
        "cuda": (*FLOATS, "tf32"),
        "xpu": FLOATS,
        "mps": FLOATS,
    }

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        return Runtime(snapshot.imports if snapshot else ("torch",))

    def knobs(self, snapshot: Snapshot, threads: int) -> Mapping[str, Sequence[Knob]] | None:
        if self.compiles:
            return None  # each candidate would take a compilation
        has_images = any(len(spec.shape) == 4 for spec in snapshot.behaviour.inputs)
        return {"channels_last": (False, True)} if has_images else {}

    def for_decoders(self) -> Engine | None:
        return self

    def devices(self) -> list[str]:
        from modelrace.engines.torch_based import devices

        return devices.listed()

    def has_precision(self) -> bool:
        from modelrace.engines.torch_based import devices

        return devices.has_precision(self.setting)

    def identify_device(self) -> Device | None:
        from modelrace.engines.torch_based import devices

        return devices.identify(self.setting)
