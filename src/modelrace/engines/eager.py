"""Plain PyTorch: the control that every other contestant is checked and timed against."""

from modelrace.engines.base import Engine, Loaded, Source
from modelrace.models.snapshot import Snapshot
from modelrace.runner.children import Runtime


class Eager(Engine):
    package = "torch"

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        return Runtime(snapshot.imports if snapshot else ("torch",))

    def load(self, source: Source) -> Loaded:
        from modelrace.engines import torch_module
        from modelrace.models.weights import restore

        model = restore(source.snapshot)
        call = source.snapshot.behaviour.call
        return torch_module.loaded(model, source, torch_module.device_of(model), call)

    def devices(self) -> list[str]:
        from modelrace.engines import torch_module

        return torch_module.devices()
