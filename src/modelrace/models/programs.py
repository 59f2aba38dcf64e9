"""torch.export, for the engines that start from it."""

from typing import Any

import torch
from torch._subclasses.fake_tensor import DataDependentOutputException
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from modelrace.errors import Unsupported
from modelrace.models.adapter import Adapter
from modelrace.spec.snapshot import Axis


def export_program(
    model: torch.nn.Module, example: tuple[torch.Tensor, ...], dynamic_shapes: Any = None
) -> torch.export.ExportedProgram:
    if any(isinstance(part, torch.jit.ScriptModule) for part in model.modules()):
        raise Unsupported("torch.export can't take a scripted or traced module; give the original")
    if isinstance(model, Adapter) and model.axes:
        dynamic_shapes = open_shapes(model.axes, len(example))
    try:
        return torch.export.export(model, example, dynamic_shapes=dynamic_shapes)
    except (GuardOnDataDependentSymNode, DataDependentOutputException) as error:
        raise Unsupported(
            "torch.export can't follow a branch on the input's values; write it with torch.cond"
        ) from error


def open_shapes(axes: tuple[Axis, ...], inputs: int) -> Any:
    """An Adapter's `dynamic_shapes`. The export fails if the model fixes one of them."""
    sizes: list[dict[int, Any]] = [{} for _ in range(inputs)]
    for axis in axes:
        for index, dimension in axis.places:
            sizes[index][dimension] = torch.export.Dim.DYNAMIC(min=axis.low, max=axis.high)
    return (tuple(sizes),) if axes else None
