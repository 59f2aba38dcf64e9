"""OpenVINO: IR in true fp32 with static shapes, compiled once for each host."""

import contextlib
import functools
import shutil
import time
import traceback
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from modelrace.engines.base import SUPPLIED, Engine, Exported, Labels, Loaded, Source
from modelrace.errors import BadInput, Unsupported
from modelrace.models.snapshot import Snapshot
from modelrace.runner.children import Runtime

if TYPE_CHECKING:
    import torch

    from modelrace.models.adapter import Adapter

_DEVICE = "CPU"
_IR = "model.xml"
_WEIGHTS = "model.bin"
_BLOB = "model.blob"
_TYPE_NAMES = {"f64": "fp64", "f32": "fp32", "f16": "fp16"}
_TYPE_NAMES |= {"i8": "int8", "u8": "uint8", "i4": "int4", "u4": "uint4"}


class OpenVino(Engine):
    package = "openvino"
    export_task = "convert-ov"
    compiles = True
    supplied_suffixes = (".xml",)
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
        if frozen_at and (model.call is None or model.call.is_flat):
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
        return Exported([_IR, _WEIGHTS], weight_dtype, method, frozen_at=frozen_at)

    def check_supplied(self, file: Path) -> list[Path]:
        with contextlib.suppress(OSError), file.open("rb") as opened:
            if b"<net " in opened.read(1024):
                if not file.with_suffix(".bin").is_file():
                    raise BadInput(f"{file.name} needs its weights, {file.stem}.bin, beside it.")
                return [file, file.with_suffix(".bin")]
        raise BadInput(f"{file.name} is not an OpenVINO IR.")

    def adopt(self, file: Path, snapshot: Snapshot, folder: Path) -> tuple[Exported, bool]:
        import openvino as ov

        for source, name in zip(self.check_supplied(file), (_IR, _WEIGHTS), strict=True):
            shutil.copyfile(source, folder / name)
        model, specs = ov.Core().read_model(folder / _IR), snapshot.behaviour.inputs
        wanted = [port.get_partial_shape() for port in model.inputs]
        given = [ov.PartialShape(list(specs[i].shape)) for i in _order(model.inputs, snapshot)]
        if len(wanted) != len(given) or not all(map(ov.PartialShape.compatible, wanted, given)):
            raise Unsupported(
                f"it takes {' and '.join(map(str, wanted))}, and the race has "
                f"{' and '.join(map(str, given))}; see --batch-size and --input-shape"
            )
        branches = any(node.get_type_name() in ("If", "Loop") for node in model.get_ops())
        return Exported([_IR, _WEIGHTS], _weight_dtype(model), SUPPLIED), branches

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
        loaded = _loaded(compiled, source)
        compile_ms = (time.perf_counter() - started) * 1e3
        # Only ever from a compiled model: exporting an imported one gives a blob that won't import.
        (folder / _BLOB).write_bytes(compiled.export_model().getbuffer())
        return loaded, compile_ms

    def load(self, source: Source) -> Loaded:
        import openvino as ov

        assert source.compiled is not None
        blob = ov.Tensor(np.memmap(source.compiled / _BLOB, np.uint8, "c"), shared_memory=True)
        compiled = ov.Core().import_model(blob, _DEVICE, self._settings(source.threads))
        return _loaded(compiled, source, blob)

    def devices(self) -> list[str]:
        import openvino as ov

        return [device.lower() for device in ov.Core().available_devices]

    def _settings(self, threads: int) -> dict[str, Any]:
        return {**self.options, "INFERENCE_NUM_THREADS": threads}


def _order(ports: list[Any], snapshot: Snapshot) -> list[int]:
    """Which of the model's inputs each port of a user's export takes: by name, else in order."""
    names = snapshot.behaviour.call.names
    order = [i for port in ports for i, name in enumerate(names) if name in port.get_names()]
    return order if sorted(order) == [*range(len(names))] else [*range(len(names))]


def _loaded(compiled: Any, source: Source, blob: object = None) -> Loaded:
    order = _order(compiled.inputs if source.supplied else [], source.snapshot)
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
            request.infer, [inputs[i] for i in order], share_inputs=True, share_outputs=True
        ),
        read=lambda outputs: [np.array(output) for output in outputs.to_tuple()],
    )


def _weight_dtype(model: Any) -> str | None:
    sizes: Counter[str] = Counter()
    for node in model.get_ops():
        if node.get_type_name() == "Constant":
            name = _type_name(node.get_element_type())
            if node.get_element_type().is_real() or name in ("int8", "uint8", "int4", "uint4"):
                sizes[name] += int(np.prod(list(node.shape)))
    return max(sizes, key=sizes.__getitem__, default=None)


def _type_name(element_type: Any) -> str:
    name: str = element_type.get_type_name()
    return _TYPE_NAMES.get(name, name)
