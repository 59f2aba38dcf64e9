"""Runs the model itself, rebuilt from its snapshot, under inference mode."""

from pathlib import Path

from modelrace.engines.base import Shipped, Source
from modelrace.engines.torch_based.base import TorchEngine
from modelrace.spec.graphs import LoadedGraph


class Eager(TorchEngine):
    position = 1
    owns_decode_loop = True

    def load(self, source: Source) -> LoadedGraph:
        from modelrace.engines.torch_based import modules

        model = modules.move_model(source.graph.build(), self.setting)
        labels = modules.labels_of(model, source)
        return modules.wrap_module(model, source, labels, source.graph.call)

    def ship(self, source: Source, folder: Path) -> Shipped:
        from modelrace.engines.torch_based import modules

        return modules.ship_pickled(source, folder)


ENGINE = Eager
