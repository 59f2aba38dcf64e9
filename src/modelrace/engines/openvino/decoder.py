"""Exporting a decoder with optimum-intel, as an IR that keeps its KV cache as state."""

from pathlib import Path
from typing import Any

import numpy as np

from modelrace.environments.side import SideEnvironment
from modelrace.errors import Unsupported
from modelrace.runner.protocol import scratch

EXPORTER = SideEnvironment(
    "optimum-intel", Path(__file__).with_name("optimum-intel.txt"), size_gb=7
)
EXPORTED_FILE = "openvino_model.xml"


def convert(model: Any) -> Any:
    """The model as an fp32 IR that gives the logits of the last position alone."""
    import openvino as ov
    from optimum.exporters.openvino import export_from_model
    from optimum.intel import OVConfig

    model.config.use_cache = True
    # Without a type, it makes the weights of a large model int8.
    options = {"stateful": True, "ov_config": OVConfig(dtype="fp32")}
    export_from_model(model, Path(scratch()), task="text-generation-with-past", **options)
    converted = ov.Core().read_model(scratch() / EXPORTED_FILE)
    if not converted.get_sinks():
        raise Unsupported("optimum-intel can't make this architecture stateful")
    _keep_last_position(converted)
    return converted


def _keep_last_position(model: Any) -> None:
    """As eager does. The head is the largest layer, and would run on the whole prompt."""
    import openvino.opset13 as ops

    node = model.output(0).get_node()
    while node.get_type_name() in ("Result", "Add", "Multiply", "Divide", "Tanh", "Convert"):
        node = node.input_value(0).get_node()
    if node.get_type_name() == "MatMul" and len(node.get_input_partial_shape(0)) == 3:
        bounds = (ops.constant(np.array([value], np.int64)) for value in (-1, 2**31, 1, 1))
        node.input(0).replace_source_output(ops.slice(node.input_value(0), *bounds).output(0))
        model.validate_nodes_and_infer_types()
