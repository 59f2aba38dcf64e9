"""Translating a model to ONNX: the usual way, or with a remedy for an export that was wrong."""

from pathlib import Path
from typing import Any

import onnx
import torch

from modelrace.engines.onnxruntime import remedies
from modelrace.errors import Unsupported
from modelrace.models.adapter import Adapter
from modelrace.models.attention import has_attention, with_explicit_attention
from modelrace.models.encoder_decoder import Encoder
from modelrace.models.programs import export_program
from modelrace.models.tracing import trace
from modelrace.spec.settings import Setting

_OPSET_WITH_ATTENTION = 23


def write_onnx(
    model: Adapter, example: tuple[torch.Tensor, ...], file: Path, setting: Setting
) -> tuple[str, str | None]:
    """Gives how it was made, and where a branch was frozen, if one was."""
    remedy, on_cpu = setting.remedy, setting.device_type == "cpu"
    inputs, outputs = model.port_names(example)
    if remedy == remedies.TRACING:
        return "trace", _write_traced(model, example, (inputs, outputs), file)
    options: dict[str, Any] = {}
    # Given a module, the exporter would go on to ways that freeze a branch without a word.
    try:
        exported = export_program(model, example)
    except Unsupported:
        # Shapes that follow the values, as after NMS, stop torch.export but not a trace.
        if remedy or setting.precision != "fp32" or not _has_own_nms(model):
            raise
        return "trace", _write_traced(model, example, (inputs, outputs), file)
    if remedies.ATTENTION in remedy:
        exported = with_explicit_attention(exported)
    elif on_cpu and has_attention(exported) and _gains_by_one_operator(model):
        options["opset_version"] = _OPSET_WITH_ATTENTION
    optimize = remedies.NO_OPTIMIZER not in remedy
    program = torch.onnx.export(exported, optimize=optimize, verbose=False, **options)
    assert program is not None
    _name_ports(program.model.graph, inputs, outputs)
    if setting.precision == "fp16":
        from onnxruntime.transformers.float16 import convert_float_to_float16

        halved = convert_float_to_float16(program.model_proto, keep_io_types=True)
        onnx.save(halved, file, save_as_external_data=True, location=f"{file.name}.data")
    else:
        program.save(file)
    return "torch.export", None


def _gains_by_one_operator(model: Adapter) -> bool:
    """Spelt out, attention of an open length works out its shapes again in every call. A speech
    encoder's can be replaced as a whole when it is quantised."""
    return any(axis.name == "sequence" for axis in model.axes) or isinstance(model.model, Encoder)


def _has_own_nms(model: Adapter) -> bool:
    """torchvision's detectors are written to be traced."""
    return any(
        type(part).__module__.startswith("torchvision.models.detection") for part in model.modules()
    )


def _name_ports(graph: Any, inputs: list[str], outputs: list[str]) -> None:
    """The exporter names inner values after their operators, as mean is, and allows a clash."""
    ports = [*zip(graph.inputs, inputs, strict=True), *zip(graph.outputs, outputs, strict=False)]
    values = [*graph.inputs, *(value for node in graph.all_nodes() for value in node.outputs)]
    for value in (*values, *graph.initializers.values()):
        if value.name in (*inputs, *outputs):
            value.name += "/inner"
    for value, name in ports:
        value.name = name


def _write_traced(
    model: Adapter,
    example: tuple[torch.Tensor, ...],
    names: tuple[list[str], list[str]],
    file: Path,
) -> str | None:
    axes: dict[str, Any] = {}
    for axis in model.axes:
        for index, dimension in axis.places:
            axes.setdefault(names[0][index], {})[dimension] = axis.name
    frozen_at = trace(model, example)[1]
    ports: dict[str, Any] = {"input_names": names[0], "output_names": names[1]}
    torch.onnx.export(model, example, file, dynamic_axes=axes, dynamo=False, **ports)
    return frozen_at
