"""Converting a model to OpenVINO's IR, and reading what an IR holds."""

import traceback
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from modelrace.engines.openvino import attention
from modelrace.errors import Unsupported

if TYPE_CHECKING:
    import torch

    from modelrace.models.adapter import Adapter

_TYPE_NAMES = {"f64": "fp64", "f32": "fp32", "f16": "fp16"}
_TYPE_NAMES |= {"i8": "int8", "u8": "uint8", "i4": "int4", "u4": "uint4"}
_ZEROED_ROWS = "attention zeroed where it sees no key"
_EXPLICIT_ATTENTION = "attention in plain operators"
REMEDIES = (_ZEROED_ROWS, "torch.export in place of tracing", _EXPLICIT_ATTENTION)


def convert_to_ir(
    model: "Adapter", example: tuple["torch.Tensor", ...], remedy: str
) -> tuple[Any, str, str | None]:
    """The IR, how it was made, and where a branch was frozen, if one was."""
    import openvino as ov
    import torch

    from modelrace.models.attention import with_explicit_attention
    from modelrace.models.programs import export_program
    from modelrace.models.sources.huggingface import has_causal_attention
    from modelrace.models.tracing import trace

    def convert(module: Any) -> Any:
        shapes = [ov.PartialShape(list(tensor.shape)) for tensor in example]
        for axis in model.axes:
            for index, dimension in axis.places:
                shapes[index][dimension] = ov.Dimension(axis.low, axis.high)
        converted = ov.convert_model(module, example_input=example, input=shapes)
        # For a scripted module, convert_model may leave the shapes and types open.
        for parameter, shape, tensor in zip(
            converted.get_parameters(), shapes, example, strict=True
        ):
            parameter.set_partial_shape(shape)
            parameter.set_element_type(ov.Type(tensor.numpy().dtype))
        converted.validate_nodes_and_infer_types()
        _name_ports(converted, *model.port_names(example))
        return converted

    if remedy and remedy != _ZEROED_ROWS:
        program = export_program(model, example)
        explicit = remedy == _EXPLICIT_ATTENTION
        return (
            convert(with_explicit_attention(program) if explicit else program),
            "torch.export",
            None,
        )
    traced, frozen_at = trace(model, example)
    method, converted = "trace", None
    if frozen_at and (model.call is None or model.call.is_flat):
        try:
            # A scripted branch becomes an If node, which keeps both sides.
            converted = convert(torch.jit.script(model.model))
            method, frozen_at = "script", None
        except Exception:
            traceback.print_exc()
    if converted is None:
        converted = convert(traced)
    is_causal = has_causal_attention(model)
    mended = (is_causal or remedy) and attention.zero_fully_masked_rows(converted)
    if remedy and (is_causal or not mended):
        raise Unsupported("the model has no further attention with a boolean mask")
    return converted, method, frozen_at


def _name_ports(model: Any, inputs: list[str], outputs: list[str]) -> None:
    """No other tensor may keep one of these names. One tensor may be several ports."""
    if len(outputs) != len(model.outputs):  # scripted, it returns others, which parity will show
        outputs = []
    for node in model.get_ops():
        for tensor in (port.get_tensor() for port in node.outputs()):
            tensor.set_names(tensor.get_names() - {*inputs, *outputs})
    ports = [*zip(model.inputs, inputs, strict=True), *zip(model.outputs, outputs, strict=False)]
    for port, _ in ports:
        port.get_tensor().set_names(set())
    for port, name in ports:
        port.get_tensor().add_names({name})
        port.get_node().set_friendly_name(name)


def weight_dtype(model: Any) -> str | None:
    sizes: Counter[str] = Counter()
    for node in model.get_ops():
        if node.get_type_name() == "Constant":
            name = type_name(node.get_element_type())
            if node.get_element_type().is_real() or name in ("int8", "uint8", "int4", "uint4"):
                sizes[name] += int(np.prod(list(node.shape)))
    return max(sizes, key=sizes.__getitem__, default=None)


def type_name(element_type: Any) -> str:
    name: str = element_type.get_type_name()
    return _TYPE_NAMES.get(name, name)
