"""Rewriting an ONNX graph before it is quantised, where ONNX Runtime has a faster form."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

from modelrace.runner.protocol import scratch

_OWN_DOMAIN = "com.microsoft"
_LONG = 512


def fold_transposed_weights(graph: Any) -> None:
    """A head that is tied to an embedding reads it transposed, and would pass for no weight."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    multiplied = {node.input[1] for node in graph.node if node.op_type == "MatMul"}
    for node in [node for node in graph.node if node.op_type == "Transpose"]:
        if node.input[0] in weights and node.output[0] in multiplied:
            order = node.attribute[0].ints if node.attribute else None
            turned = numpy_helper.to_array(weights[node.input[0]]).transpose(order)
            graph.initializer.append(numpy_helper.from_array(turned, node.output[0]))
            graph.node.remove(node)


def with_norms_folded(file: Path) -> Path:
    """A frozen batch norm is a product and a sum, which would each be quantised on their own."""
    options, folded = onnxruntime.SessionOptions(), scratch() / "folded.onnx"
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folded)
    onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return folded


def use_flash_attention(model: Any) -> None:
    """Its own operator takes a long sequence in blocks that fit the cache. ONNX's doesn't."""
    graph = model.graph
    shapes = {v.name: [d.dim_value for d in v.type.tensor_type.shape.dim] for v in graph.value_info}
    for index, node in reversed(list(enumerate(graph.node))):
        if node.op_type != "Attention" or any(node.input[3:]) or any(node.output[1:]):
            continue
        settings = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        shape, *others = (shapes.get(name, []) for name in node.input[:3])
        is_plain = not (settings.get("is_causal") or settings.get("softcap"))
        if (
            is_plain
            and len(shape) == 4
            and others == [shape] * 2
            and all(shape)
            and shape[2] >= _LONG
        ):
            nodes = _flash(graph, node, shape, settings.get("scale", shape[3] ** -0.5))
            del graph.node[index]
            for made in reversed(nodes):
                graph.node.insert(index, made)
            if all(each.domain != _OWN_DOMAIN for each in model.opset_import):
                model.opset_import.append(helper.make_opsetid(_OWN_DOMAIN, 1))


def _flash(graph: Any, node: Any, shape: list[int], scale: float) -> list[Any]:
    """It takes the heads side by side. The runtime cancels these transposes with the model's."""
    (batch, heads, length, width), name = shape, node.output[0]
    sizes = {"joined": (batch, length, heads * width), "split": (batch, length, heads, width)}
    for key, size in sizes.items():
        graph.initializer.append(numpy_helper.from_array(np.array(size, np.int64), f"{name}/{key}"))

    def made(operator: str, inputs: list[str], output: str, **settings: Any) -> Any:
        return helper.make_node(operator, inputs, [output], f"{output}/node", **settings)

    nodes, swap = [], [0, 2, 1, 3]
    for role, given in zip("qkv", node.input, strict=False):
        nodes.append(made("Transpose", [given], f"{name}/{role}/turned", perm=swap))
        nodes.append(made("Reshape", [nodes[-1].output[0], f"{name}/joined"], f"{name}/{role}"))
    settings: dict[str, Any] = {"domain": _OWN_DOMAIN, "num_heads": heads, "scale": scale}
    return [
        *nodes,
        made("MultiHeadAttention", [f"{name}/{role}" for role in "qkv"], f"{name}/all", **settings),
        made("Reshape", [f"{name}/all", f"{name}/split"], f"{name}/heads"),
        made("Transpose", [f"{name}/heads"], name, perm=swap),
    ]
