"""int8 on ExecuTorch: PT2E with the XNNPACK quantiser."""

from typing import Any

import executorch.kernels.quantized  # noqa: F401 - registers the kernels that XNNPACK lacks
import torch
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from modelrace.engines.base import QuantizeJob
from modelrace.engines.float_nodes import with_feeders
from modelrace.errors import Unsupported
from modelrace.models.adapter import as_tensors

_LINEAR = torch.ops.aten.linear.default
_WEIGHTED = (_LINEAR, torch.ops.aten.conv1d.default, torch.ops.aten.conv2d.default)


def quantized(job: QuantizeJob, program: Any, dynamic_shapes: Any) -> Any:
    example, module, dynamic = program.example_inputs[0], program.module(), job.recipe == "dynamic"
    config = get_symmetric_quantization_config(is_per_channel=True, is_dynamic=dynamic)
    quantizer = XNNPACKQuantizer()
    if dynamic:
        quantizer.set_operator_type(_LINEAR, config)
    else:
        quantizer.set_global(config)
    if job.recipe == "mixed":
        layers = [node.name for node in module.graph.nodes if node.target in _WEIGHTED]
        quantizer.set_filter_function(lambda node: node.name not in (*layers[:1], *layers[-1:]))
    if job.float_layers:
        in_float = _float_nodes(module.graph.nodes, job.float_layers)
        quantizer.set_filter_function(lambda node: node.name not in in_float)
    observed = prepare_pt2e(module, quantizer)
    with torch.no_grad():
        if dynamic or not job.calibration:
            observed(*example)  # for the weights' ranges
        else:
            for inputs in job.calibration.each():
                observed(*as_tensors(inputs))
    converted = convert_pt2e(observed)
    if not any(buffer.dtype == torch.int8 for buffer in converted.buffers()):
        raise Unsupported("the XNNPACK quantiser left no layer in int8")
    return torch.export.export(converted, example, dynamic_shapes=dynamic_shapes)


def _float_nodes(nodes: Any, modules: tuple[str, ...]) -> set[str]:
    paths = {f"model.{name}" for name in modules}  # the adapter holds the model
    inside = (node for node in nodes if not paths.isdisjoint(_modules_around(node)))
    found = with_feeders(
        inside, lambda n: (m for m in n.all_input_nodes if m.target not in _WEIGHTED)
    )
    return {node.name for node in found}


def _modules_around(node: Any) -> list[str]:
    return [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
