"""A decoder's weights in 8 or 4 bits, with a scale for each small group of them."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
from onnxruntime.quantization.matmul_nbits_quantizer import (
    DefaultWeightOnlyQuantConfig,
    DefaultWeightOnlyQuantizer,
)

from modelrace.errors import Unsupported
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Array

_GROUPS = {8: 64, 4: 32}
_INT8_ARITHMETIC = 4
_WIDENING = 3
"""A layer with more than so many outputs for each input opens a feed-forward block."""
_MICROSOFT = "com.microsoft"


def write_grouped(exported: Path, file: Path, bits: int, recipe: str) -> tuple[str, int]:
    """Gives the scheme and its group size. The head and the embeddings keep 8 bits."""
    model = ir.load(exported)
    graph = model.graph
    products = [node for node in graph if _is_product(node)]
    total = sum(_constant(value).size for value in graph.initializers.values())
    counts: Counter[int] = Counter()
    packed: dict[Any, list[Any]] = {}
    for index, node in enumerate(products):
        report("quantize", index, len(products))
        weight, is_transposed = node.inputs[1], bool(node.attributes.get_int("transB", 0))
        depth, width = weight.shape[::-1] if is_transposed else weight.shape
        is_kept = node is products[-1] or (recipe == "mixed" and width <= _WIDENING * depth)
        own = 8 if is_kept else bits
        packed[weight] = _packed(weight, is_transposed, own, node.outputs[0].name)
        sizes = {"K": depth, "N": width, "accuracy_level": _INT8_ARITHMETIC}
        inputs = [node.inputs[0], *packed[weight], None, *node.inputs[2:]]
        _replace(node, [ir.node("MatMulNBits", inputs, _layout(own) | sizes, domain=_MICROSOFT)])
        counts[own] += depth * width
    if not counts[bits]:
        raise Unsupported(f"this recipe leaves no layer in int{bits}")
    for lookup in [node for node in graph if _is_embedding(node)]:
        if (weight := lookup.inputs[0]) not in packed:  # else it reads the head's bytes
            packed[weight] = _packed(weight, True, 8, lookup.outputs[0].name)
            counts[8] += _constant(weight).size
        _replace_lookup(lookup, *packed[weight][:2])
    for value in [value for value in graph.initializers.values() if not value.uses()]:
        del graph.initializers[str(value.name)]
    graph.opset_imports.setdefault(_MICROSOFT, 1)
    ir.save(model, file, external_data=f"{file.name}.data")
    parts = (f"{n / total:.0%} int{b} in groups of {_GROUPS[b]}" for b, n in counts.most_common())
    return f"MatMulNBits ({', '.join(parts)})", _GROUPS[bits]


def _constant(value: Any) -> Any:
    return value.const_value


def _layout(bits: int) -> dict[str, int]:
    return {"bits": bits, "block_size": _GROUPS[bits]}


def _is_product(node: Any) -> bool:
    if node.op_type not in ("MatMul", "FusedMatMul", "Gemm") or not node.inputs[1].is_initializer():
        return False
    is_plain = all(node.attributes.get_float(name, 1.0) == 1 for name in ("alpha", "beta"))
    is_plain &= not node.attributes.get_int("transA", 0)
    return is_plain and len(_constant(node.inputs[1]).shape) == 2


def _is_embedding(node: Any) -> bool:
    if node.op_type != "Gather" or node.inputs[1].shape is None or len(node.inputs[1].shape) != 2:
        return False
    table = node.inputs[0]
    is_table = table.is_initializer() and table.dtype == ir.DataType.FLOAT and len(table.shape) == 2
    return is_table and not node.attributes.get_int("axis", 0) and table.shape[1] % _GROUPS[8] == 0


def _packed(weight: Any, is_transposed: bool, bits: int, name: str) -> list[Any]:
    """Its groups, their scales, and in 4 bits their zero points."""
    tensor = _constant(weight)
    matrix = np.ascontiguousarray(tensor.numpy().T) if is_transposed else tensor.numpy()
    config = DefaultWeightOnlyQuantConfig(_GROUPS[bits], is_symmetric=bits == 8, bits=bits)
    groups, scales, zeros = DefaultWeightOnlyQuantizer(config).qbits_block_quant(matrix)
    del matrix
    if isinstance(tensor, ir.ExternalTensor):
        tensor.release()  # or the whole fp32 file would come to be in memory
    return [
        _initializer(weight.graph, f"{name}.groups", groups),
        _initializer(weight.graph, f"{name}.scales", scales),
        None if bits == 8 else _initializer(weight.graph, f"{name}.zeros", zeros),
    ]


def _replace_lookup(node: Any, groups: Any, scales: Any) -> None:
    name, axes = node.outputs[0].name, {"gather_axis": 0, "quantize_axis": 2}
    by_group = _initializer(node.graph, f"{name}.by_group", _constant(scales).numpy()[..., None])
    inputs = [groups, node.inputs[1], by_group]
    rows = ir.node("GatherBlockQuantized", inputs, _layout(8) | axes, domain=_MICROSOFT)
    shape = _initializer(node.graph, f"{name}.shape", np.array([0, 0, node.inputs[0].shape[1]]))
    _replace(node, [rows, ir.node("Reshape", [rows.outputs[0], shape])])


def _initializer(graph: Any, name: str, array: Array) -> Any:
    tensor = ir.tensor(array, name=name)
    value = ir.Value(
        name=name, const_value=tensor, shape=tensor.shape, type=ir.TensorType(tensor.dtype)
    )
    graph.register_initializer(value)
    return value


def _replace(node: Any, nodes: list[Any]) -> None:
    outputs = nodes[-1].outputs
    ir.convenience.replace_nodes_and_values(node.graph, node, [node], nodes, node.outputs, outputs)
