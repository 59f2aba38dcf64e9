"""Translating a model to ONNX: the usual way, or with a remedy for an export that was wrong."""

from pathlib import Path
from typing import Any

import onnx
import torch

from modelrace.engines.onnxruntime import remedies
from modelrace.models.adapter import Adapter
from modelrace.models.attention import with_explicit_attention
from modelrace.models.programs import export_program
from modelrace.models.tracing import trace


def write_onnx(
    model: Adapter, example: tuple[torch.Tensor, ...], file: Path, half: bool, remedy: str
) -> tuple[str, str | None]:
    """Gives how it was made, and where a branch was frozen, if one was."""
    names = [f"input_{index}" for index in range(len(example))]
    if remedy == remedies.TRACING:
        return "trace", _write_traced(model, example, names, file)
    # Given a module, the exporter would go on to ways that freeze a branch without a word.
    exported = export_program(model, example)
    if remedies.ATTENTION in remedy:
        exported = with_explicit_attention(exported)
    optimize = remedies.NO_OPTIMIZER not in remedy
    program = torch.onnx.export(exported, input_names=names, optimize=optimize, verbose=False)
    assert program is not None
    if half:
        from onnxruntime.transformers.float16 import convert_float_to_float16

        halved = convert_float_to_float16(program.model_proto, keep_io_types=True)
        onnx.save(halved, file, save_as_external_data=True, location=f"{file.name}.data")
    else:
        program.save(file)
    return "torch.export", None


def _write_traced(
    model: Adapter, example: tuple[torch.Tensor, ...], names: list[str], file: Path
) -> str | None:
    axes: dict[str, Any] = {}
    for axis in model.axes:
        for index, dimension in axis.places:
            axes.setdefault(names[index], {})[dimension] = axis.name
    frozen_at = trace(model, example)[1]
    torch.onnx.export(model, example, file, input_names=names, dynamic_axes=axes, dynamo=False)
    return frozen_at
