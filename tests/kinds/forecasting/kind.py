import dataclasses
from pathlib import Path

import numpy as np

from modelrace.kinds.base import Kind, MetricInfo
from modelrace.kinds.metrics import Metric
from modelrace.kinds.session import Session
from modelrace.spec.arrays import read_arrays
from modelrace.spec.snapshot import EXAMPLE, TIMED, TensorSpec


class TwoGraphs(Session):
    def bind(self, inputs):
        encoder, head = self.loaded("encoder"), self.loaded("head")
        encode = encoder.bind(inputs)
        return lambda: head.bind(encoder.read(encode()))()

    def read(self, result):
        return self.loaded("head").read(result)

    def lanes(self, inputs):
        return []


class WorstError(Metric):
    direction = -1
    worst = 0.0

    def add(self, outputs, label):
        self.worst = max(self.worst, abs(self.scored_output(outputs).item() - label))

    def value(self):
        return self.worst


class Forecasting(Kind):
    task = "time-series-forecasting"
    metrics = {"worst-error": MetricInfo("worst error")}  # noqa: RUF012
    rates = {"series/s": "throughput_per_s"}  # noqa: RUF012
    session = TwoGraphs

    def open_dataset(self, data, code):
        from .series import read_series

        return read_series(Path(data.source))

    def preprocessor(self, settings, folder, case, code):
        from .series import Series

        return Series(settings)

    def observe(self, resolved, folder):
        import torch

        observed = super().observe(resolved, folder)
        for probe in (EXAMPLE, TIMED):
            series = torch.from_numpy(observed.probes[probe].inputs[0])
            np.savez(
                folder / f"features-{probe}.npz", resolved.built.model.encoder(series).detach()
            )
        shape = read_arrays(folder / f"features-{EXAMPLE}.npz")[0].shape
        return dataclasses.replace(observed, details={"features": list(shape)})

    def graphs(self, snapshot):
        (whole,) = super().graphs(snapshot)
        encoder = dataclasses.replace(whole, name="encoder", build=lambda: whole.build().encoder)
        head = dataclasses.replace(
            whole,
            name="head",
            build=lambda: whole.build().head,
            inputs=(TensorSpec("features", tuple(snapshot.details["features"]), "fp32"),),
            probe=lambda probe: read_arrays(snapshot.folder / f"features-{probe}.npz"),
        )
        return [encoder, head]

    def metric(self, plan):
        return WorstError(plan.output)

    def predictor(self, plan):
        from .predict import Forecaster

        return Forecaster


KIND = Forecasting
