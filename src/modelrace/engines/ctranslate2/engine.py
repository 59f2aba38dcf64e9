"""CTranslate2: it converts an encoder-decoder's checkpoint, and runs its own decode loop."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from modelrace.engines.base import Engine, QuantizeJob, Shipped, Source
from modelrace.errors import Unsupported
from modelrace.runner.launchers import Runtime
from modelrace.runner.protocol import scratch
from modelrace.spec.exports import Exported
from modelrace.spec.graphs import (
    EncoderDecoderGraph,
    Graph,
    Labels,
    LoadedEncoderDecoder,
    LoadedGraph,
)
from modelrace.spec.snapshot import Snapshot

if TYPE_CHECKING:
    import torch

_TYPES = {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16", "int8": "int8_float32"}


class CTranslate2(Engine):
    position = 9
    package = "ctranslate2"
    export_task = "convert-ct2"
    default = False
    precisions = {"cpu": ("fp32", "int8"), "cuda": ("fp32", "fp16", "bf16", "int8")}  # noqa: RUF012
    dynamic = True
    owns_decode_loop = True

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        return Runtime(("ctranslate2",))

    def for_graph(self, graph: Graph) -> Engine:
        if not isinstance(graph, EncoderDecoderGraph):
            raise Unsupported(
                "ctranslate2 runs no exported graph: it takes encoder-decoders such as Whisper "
                "and T5"
            )
        return self

    def recipes(self, snapshot: Snapshot) -> tuple[str, ...]:
        return ("dynamic",)

    def export_graph(self, graph: Graph, module: "torch.nn.Module", folder: Path) -> Exported:
        from ctranslate2.converters import TransformersConverter

        checkpoint, converted = scratch() / "checkpoint", scratch() / "converted"
        model: Any = module
        if not hasattr(model.config, "normalize_before"):  # which only older configs state
            model.config.normalize_before = model.config.model_type != "bart"
        model.save_pretrained(checkpoint)
        processor = cast(EncoderDecoderGraph, graph).processor
        shutil.copytree(processor, checkpoint, dirs_exist_ok=True)
        precision = self.setting.precision
        TransformersConverter(str(checkpoint)).convert(str(converted), None, _TYPES[precision])
        shutil.copytree(converted, folder, dirs_exist_ok=True)
        return Exported(sorted(file.name for file in converted.iterdir()), precision, "converter")

    def quantize(self, job: QuantizeJob, folder: Path) -> Exported:
        return self.export_graph(job.graph, job.graph.build(), folder)

    def load(self, source: Source) -> LoadedGraph:
        from modelrace.engines.ctranslate2.predict import decoders

        decoder = next(decoders(source.artifact, self._settings(source)))
        model = decoder.model
        index = f":{model.device_index[0]}" if ":" in self.setting.device else ""
        computes = next((k for k, v in _TYPES.items() if v == model.compute_type), None)
        # It has no way to read its number of threads back.
        labels = Labels(model.device + index, source.threads, computes or model.compute_type)
        return LoadedEncoderDecoder(labels, decoder)

    def ship(self, source: Source, folder: Path) -> Shipped:
        from modelrace.engines.ctranslate2.predict import decoders

        return Shipped(decoders, self._settings(source), [self.package])

    def devices(self) -> list[str]:
        import ctranslate2

        return ["cpu", *(f"cuda:{index}" for index in range(ctranslate2.get_cuda_device_count()))]

    def has_precision(self) -> bool:
        import ctranslate2

        offered = ctranslate2.get_supported_compute_types(self.setting.device_type, self._index)
        return _TYPES[self.setting.precision] in offered

    @property
    def _index(self) -> int:
        return int(self.setting.device.partition(":")[2] or 0)

    def _settings(self, source: Source) -> dict[str, Any]:
        return {
            "device": self.setting.device_type,
            "device_index": self._index,
            "compute_type": _TYPES[self.setting.precision],
            "intra_threads": source.threads,
        }


ENGINE = CTranslate2
