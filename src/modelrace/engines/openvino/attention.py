"""Attention for a token that may see nothing, as left padding may in a decoder.

torch gives it zeros. OpenVINO gives it NaN, which the next layer spreads to every token.
"""

from typing import Any

import numpy as np


def zero_fully_masked_rows(model: Any) -> bool:
    """Says whether the model has such attention."""
    import openvino as ov
    import openvino.opset13 as ops

    mended: dict[object, tuple[Any, Any]] = {}
    for node in model.get_ordered_ops():
        if node.get_type_name() != "ScaledDotProductAttention" or node.get_input_size() < 4:
            continue
        mask = node.input_value(3)
        if mask.get_element_type() != ov.Type.boolean:
            continue
        if mask not in mended:
            sees = ops.reduce_logical_or(mask, np.array([-1]), keep_dims=True)
            factor = ops.convert(sees, node.get_element_type())
            mended[mask] = ops.logical_or(mask, ops.logical_not(sees)), factor
        opened, factor = mended[mask]
        node.input(3).replace_source_output(opened.output(0))
        readers = node.output(0).get_target_inputs()
        zeroed = ops.multiply(node, factor)
        for reader in readers:
            reader.replace_source_output(zeroed.output(0))
    model.validate_nodes_and_infer_types()
    return bool(mended)
