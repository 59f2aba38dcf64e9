"""Exporting a decoder with transformers' exporter, as an IR that keeps its KV cache as state."""

from typing import Any

import numpy as np
import openvino.opset13 as ops
from transformers.exporters import OpenVINOConfig, OpenVINOExporter

from modelrace.errors import Unsupported
from modelrace.models.decoder_export import step_inputs
from modelrace.models.sources.huggingface import with_linear_layers
from modelrace.spec.graphs import DecoderGraph


def convert(model: Any, graph: DecoderGraph) -> Any:
    inputs = step_inputs(model := with_linear_layers(model), graph)
    converted = OpenVINOExporter().export(model, inputs, OpenVINOConfig(dynamic=True)).program
    if not converted.get_sinks():
        raise Unsupported("transformers' exporter can't make this architecture stateful")
    for port in converted.inputs:
        if "logits_to_keep" in port.get_names():
            port.replace(ops.constant(np.int64(1)).output(0))
            converted.remove_parameter(port.get_node())
    converted.validate_nodes_and_infer_types()
    return converted
