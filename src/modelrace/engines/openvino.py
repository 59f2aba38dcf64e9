"""OpenVINO: IR in true fp32 with static shapes, compiled once for each host."""

import functools
import time
import traceback
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from modelrace.engines.base import Engine, Exported, Labels, Loaded, Source
from modelrace.models.snapshot import Snapshot
from modelrace.runner.children import Runtime

if TYPE_CHECKING:
    import torch

    from modelrace.models.adapter import Adapter

_DEVICE = "CPU"
_IR = "model.xml"
_BLOB = "model.blob"
_TYPE_NAMES = {"f64": "fp64", "f32": "fp32", "f16": "fp16"}


class OpenVino(Engine):
    package = "openvino"
    export_task = "convert-ov"
    compiles = True
    options = {  # noqa: RUF012
        "PERFORMANCE_HINT": "LATENCY",
        # Left alone, it computes in bf16 on recent x86 and in f16 on Arm.
        "INFERENCE_PRECISION_HINT": "f32",
        # Otherwise it stops at the physical cores, and races with fewer threads than the rest.
        "ENABLE_HYPER_THREADING": True,
    }

    def runtime(self, snapshot: Snapshot | None) -> Runtime:
        return Runtime(("openvino",))

    def export(
        self, model: "Adapter", example: tuple["torch.Tensor", ...], folder: Path
    ) -> Exported:
        import openvino as ov
        import torch

        from modelrace.models.tracing import trace

        def convert(module: torch.jit.ScriptModule) -> Any:
            shapes = [ov.PartialShape(list(tensor.shape)) for tensor in example]
            converted = ov.convert_model(module, example_input=example, input=shapes)
            # For a scripted module, convert_model may leave the shapes and types open.
            for parameter, shape, tensor in zip(
                converted.get_parameters(), shapes, example, strict=True
            ):
                parameter.set_partial_shape(shape)
                parameter.set_element_type(ov.Type(tensor.numpy().dtype))
            converted.validate_nodes_and_infer_types()
            return converted

        traced, frozen_at = trace(model, example)
        method, converted = "trace", None
        if frozen_at:
            try:
                # A scripted branch becomes an If node, which keeps both sides.
                converted = convert(torch.jit.script(model.model))
                method, frozen_at = "script", None
            except Exception:
                traceback.print_exc()
        if converted is None:
            converted = convert(traced)
        # OpenVINO rounds weights to fp16 unless told not to.
        ov.save_model(converted, folder / _IR, compress_to_fp16=False)
        weight_dtype = _weight_dtype(ov.Core().read_model(folder / _IR))
        return Exported([_IR, "model.bin"], weight_dtype, method, frozen_at=frozen_at)

    def compile_key(self, threads: int) -> dict[str, Any]:
        import openvino as ov

        return {
            "build": ov.get_version(),
            "device": [_DEVICE, ov.Core().get_property(_DEVICE, "FULL_DEVICE_NAME")],
            "settings": self._settings(threads),
        }

    def compile(self, source: Source, folder: Path) -> tuple[Loaded, float]:
        import openvino as ov

        started = time.perf_counter()
        settings = self._settings(source.threads)
        compiled = ov.Core().compile_model(source.artifact / _IR, _DEVICE, settings)
        loaded = _loaded(compiled)
        compile_ms = (time.perf_counter() - started) * 1e3
        # Only ever from a compiled model: exporting an imported one gives a blob that won't import.
        (folder / _BLOB).write_bytes(compiled.export_model().getbuffer())
        return loaded, compile_ms

    def load(self, source: Source) -> Loaded:
        import openvino as ov

        assert source.compiled is not None
        blob = ov.Tensor(np.memmap(source.compiled / _BLOB, np.uint8, "c"), shared_memory=True)
        return _loaded(ov.Core().import_model(blob, _DEVICE, self._settings(source.threads)), blob)

    def devices(self) -> list[str]:
        import openvino as ov

        return [device.lower() for device in ov.Core().available_devices]

    def _settings(self, threads: int) -> dict[str, Any]:
        return {**self.options, "INFERENCE_NUM_THREADS": threads}


def _loaded(compiled: Any, blob: object = None) -> Loaded:
    request = compiled.create_infer_request()
    # An imported model reads its weights from the mapped blob, and doesn't keep it alive itself.
    request.mapped_blob = blob
    labels = Labels(
        device=",".join(compiled.get_property("EXECUTION_DEVICES")).lower(),
        threads=compiled.get_property("INFERENCE_NUM_THREADS"),
        compute_precision=_type_name(compiled.get_property("INFERENCE_PRECISION_HINT")),
    )
    return Loaded(
        labels,
        bind=lambda inputs: functools.partial(
            request.infer, inputs, share_inputs=True, share_outputs=True
        ),
        read=lambda outputs: [np.array(output) for output in outputs.to_tuple()],
    )


def _weight_dtype(model: Any) -> str | None:
    sizes: Counter[str] = Counter()
    for node in model.get_ops():
        if node.get_type_name() == "Constant" and node.get_element_type().is_real():
            sizes[_type_name(node.get_element_type())] += int(np.prod(list(node.shape)))
    return max(sizes, key=sizes.__getitem__, default=None)


def _type_name(element_type: Any) -> str:
    name: str = element_type.get_type_name()
    return _TYPE_NAMES.get(name, name)
