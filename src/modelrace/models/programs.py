"""torch.export, for the engines that start from it."""

from typing import Any

import torch
from torch._subclasses.fake_tensor import DataDependentOutputException
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from modelrace.errors import Unsupported


def export_program(
    model: torch.nn.Module, example: tuple[torch.Tensor, ...], dynamic_shapes: Any = None
) -> torch.export.ExportedProgram:
    if any(isinstance(part, torch.jit.ScriptModule) for part in model.modules()):
        raise Unsupported("torch.export can't take a scripted or traced module; give the original")
    try:
        return torch.export.export(model, example, dynamic_shapes=dynamic_shapes)
    except (GuardOnDataDependentSymNode, DataDependentOutputException) as error:
        raise Unsupported(
            "torch.export can't follow a branch on the input's values; write it with torch.cond"
        ) from error
