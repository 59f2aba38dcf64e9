"""Plain PyTorch: the control that every other contestant is checked and timed against."""

from modelrace.engines.base import Loaded, Source
from modelrace.engines.torch_engine import TorchEngine


class Eager(TorchEngine):
    generates = True

    def load(self, source: Source) -> Loaded:
        from modelrace.engines import torch_module
        from modelrace.models.weights import restore

        model = torch_module.placed(restore(source.snapshot), self.setting)
        labels = torch_module.labels_of(model, source)
        return torch_module.loaded(model, source, labels, source.snapshot.behaviour.call)
