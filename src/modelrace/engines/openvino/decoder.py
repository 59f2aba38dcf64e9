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
    for node in converted.get_ordered_ops():
        if node.get_type_name() == "ScaledDotProductAttention":
            _repeat_heads_by_multiplying(node)
    converted.validate_nodes_and_infer_types()
    return converted


def _repeat_heads_by_multiplying(attention: Any) -> None:
    """Only in that form does the CPU plug-in fuse grouped-query attention with its cache."""
    heads = attention.get_input_partial_shape(0)[1]
    for port in (attention.input(1), attention.input(2)):
        reshape = port.get_source_output().get_node()
        broadcast = reshape.input_value(0).get_node()
        if (reshape.get_type_name(), broadcast.get_type_name()) != ("Reshape", "Broadcast"):
            continue
        shape = (cached := broadcast.input_value(0)).get_partial_shape()
        if len(shape) == 5 and all(size.is_static for size in (heads, shape[1], shape[4])):
            count, groups, size = (each.get_length() for each in (heads, shape[1], shape[4]))
            ones = ops.constant(np.ones((1, 1, count // groups, 1, 1), np.float32))
            merged = ops.constant(np.array([0, count, -1, size]))
            port.replace_source_output(
                ops.reshape(ops.multiply(cached, ones), merged, True).output(0)
            )
