"""int8 on ONNX Runtime, through its own quantiser."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from onnxruntime import quantization

from modelrace.engines.base import QuantizeJob
from modelrace.engines.float_nodes import with_feeders
from modelrace.engines.onnxruntime.fusion import (
    fold_transposed_weights,
    use_flash_attention,
    with_norms_folded,
)
from modelrace.engines.onnxruntime.smoothing import smooth, worst_layers
from modelrace.errors import Unsupported
from modelrace.runner.protocol import scratch
from modelrace.spec.arrays import Array
from modelrace.spec.graphs import DECODER, ENCODER, port_names

_WEIGHTED = ("Conv", "Gemm", "MatMul")
_ONE_FILE_BYTES = 1 << 30
_BLOCK, _INT8_ARITHMETIC = 32, 4


def uses_seven_bits(job: QuantizeJob) -> bool:
    return job.graph.name != DECODER and (job.may_saturate or job.recipe != "static")


def write_quantized(exported: Path, job: QuantizeJob, file: Path) -> None:
    size = sum(each.stat().st_size for each in exported.parent.iterdir())
    model = onnx.load(with_norms_folded(exported) if job.recipe == "convolutions" else exported)
    fold_transposed_weights(model.graph)
    if job.graph.name == DECODER:
        _write_in_blocks(model, file, size > _ONE_FILE_BYTES)
        return
    use_flash_attention(model)
    # The exporter's notes on shapes no longer hold once the quantiser has transposed a weight.
    del model.graph.value_info[:]
    ports = [port.name for port in model.graph.input]
    layers = [node.name for node in model.graph.node if node.op_type in _WEIGHTED]
    in_float = _float_nodes(model.graph.node, job.float_layers)
    if job.recipe == "smoothed" and not smooth(model, _feeds(job, ports), in_float):
        raise Unsupported("no activation has outliers that smoothing would help with")
    if job.recipe == "smoothed" and job.graph.name == ENCODER:
        in_float += worst_layers(model, _feeds(job, ports))
    if job.recipe == "convolutions":
        in_float += _beyond_convolutions(model.graph.node)
    # A copy, since the quantiser writes files beside its input.
    onnx.save(model, source := scratch() / exported.name, save_as_external_data=True)
    del model
    options: dict[str, Any] = {
        "per_channel": True,
        "reduce_range": uses_seven_bits(job),
        "use_external_data_format": size > _ONE_FILE_BYTES,
        # It rewrites a Gemm as a MatMul of this name before it looks at the list.
        "nodes_to_exclude": [*in_float, *(f"{name}_MatMul" for name in in_float)],
    }
    if job.recipe in ("dynamic", "smoothed"):
        # Its integer convolution is slower than the float one.
        unknown = {"DefaultTensorType": onnx.TensorProto.FLOAT}  # after an operator of its own
        quantization.quantize_dynamic(
            source, file, ["MatMul", "Gemm"], extra_options=unknown, **options
        )
    else:
        feeds = _feeds(job, ports)

        class Reader:
            def get_next(self) -> Any:
                return next(feeds, None)

        if job.recipe == "mixed":
            options["nodes_to_exclude"] = [*layers[:1], *layers[-1:]]
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(source, file, Reader(), activation_type=unsigned, **options)
    weights = onnx.load(file, load_external_data=False).graph.initializer
    if not any(weight.data_type == onnx.TensorProto.INT8 for weight in weights):
        raise Unsupported("ONNX Runtime's quantiser left no layer in int8")


def _write_in_blocks(model: Any, file: Path, is_large: bool) -> None:
    """One token at a time is bound by memory, so a range for every few values costs nothing."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(
        model, bits=8, block_size=_BLOCK, is_symmetric=True, accuracy_level=_INT8_ARITHMETIC
    )
    quantizer.process()
    quantizer.model.save_model_to_file(str(file), is_large)


def _beyond_convolutions(nodes: Any) -> list[str]:
    """The last convolution, which feeds the transformer, and all that doesn't lead to it."""
    makers = {output: node for node in nodes for output in node.output}
    last = [node for node in nodes if node.op_type == "Conv"][-1]
    body = with_feeders(last.input, lambda name: makers[name].input if name in makers else ())
    return [n.name for n in nodes if n.op_type in ("MatMul", "Gemm") or n.output[0] not in body]


def _feeds(job: QuantizeJob, ports: list[str]) -> Iterator[dict[str, Array]]:
    assert job.calibration
    names = port_names(job.graph.call.names)
    for inputs in job.calibration.each():
        yield {port: inputs[names.index(port)] for port in ports}


def _float_nodes(nodes: Any, modules: tuple[str, ...]) -> list[str]:
    reads = {node.name: node.input for node in nodes}
    makers = {out: n.name for n in nodes if n.op_type not in _WEIGHTED for out in n.output}
    inside = (node.name for node in nodes if _is_inside(node, modules))
    return sorted(
        with_feeders(inside, lambda name: (makers[i] for i in reads[name] if i in makers))
    )


def _is_inside(node: Any, modules: tuple[str, ...]) -> bool:
    """The exporter lists the modules around a node, from the adapter that holds the model."""
    scopes = (p.value for p in node.metadata_props if p.key == "pkg.torch.onnx.name_scopes")
    return any(f"'model.{module}'" in listed for listed in scopes for module in modules)
