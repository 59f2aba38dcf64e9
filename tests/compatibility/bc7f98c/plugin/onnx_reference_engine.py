"""An engine from another package: ONNX's reference evaluator, which is slow and pure NumPy.

pip install ./examples/engine_plugin
modelrace run builtin:tcn --engines onnx-reference
"""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.plugin import Engine, Exported, Labels, Loaded, Runtime, Source


class OnnxReference(Engine):
    package = "onnx"
    export_task = "export-onnx-reference"
    default = False
    precisions = {"cpu": ("fp32",)}  # noqa: RUF012

    def runtime(self, snapshot: object) -> Runtime:
        return Runtime(("onnx.reference", "threadpoolctl"))

    def devices(self) -> list[str]:
        return ["cpu"]

    def export(self, model: Any, example: tuple[Any, ...], folder: Path) -> Exported:
        import torch

        program = torch.onnx.export(torch.export.export(model, example), verbose=False)
        program.save(folder / "model.onnx")
        return Exported([file.name for file in folder.iterdir()], weight_dtype="fp32")

    def load(self, source: Source) -> Loaded:
        import onnx.reference
        import threadpoolctl

        evaluator = onnx.reference.ReferenceEvaluator(onnx.load(source.artifact / "model.onnx"))
        threadpoolctl.threadpool_limits(source.threads)
        threads = max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
        return Loaded(
            Labels("cpu", threads, "fp32"),
            bind=lambda inputs: functools.partial(
                evaluator.run, None, dict(zip(evaluator.input_names, inputs, strict=True))
            ),
            read=lambda outputs: [np.array(output) for output in outputs],
        )
