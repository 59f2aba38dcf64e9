"""Lowering an exported program to XNNPACK, and writing it as a .pte file."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools.backend_debug import get_delegation_info
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from torch.nn.attention import SDPBackend, sdpa_kernel

from modelrace.engines.executorch.predict import PROGRAM_FILE
from modelrace.models.adapter import as_tensors, main_dtype
from modelrace.models.greedy import fixed_inputs
from modelrace.models.kv_cache import FixedCache
from modelrace.models.programs import export_program
from modelrace.spec.exports import Exported
from modelrace.spec.graphs import DecoderGraph
from modelrace.spec.snapshot import EXAMPLE


def plain_attention() -> contextlib.AbstractContextManager[object]:
    """The fused kernel's output has other strides than its decomposition's, which breaks views."""

    plain: contextlib.AbstractContextManager[object] = sdpa_kernel(SDPBackend.MATH)
    return plain


def _weights_in_use(program: Any) -> list[torch.Tensor]:
    """Quantising leaves the float weights behind, unused, and adds the new ones as buffers."""

    signature, state = program.graph_signature, {**program.constants, **program.state_dict}
    used = {node.name for node in program.graph.nodes if node.op == "placeholder" and node.users}
    weights = [state[name] for key, name in signature.inputs_to_parameters.items() if key in used]
    buffers = [state[name] for key, name in signature.inputs_to_buffers.items() if key in used]
    return [*weights, *(buffer for buffer in buffers if buffer.dtype == torch.int8)]


@contextlib.contextmanager
def _plain_convolutions() -> Iterator[None]:
    """Choosing a kernel asks whether the batch is under 16, which would bound an open one at 15."""

    backends: Any = torch.backends
    with backends.nnpack.flags(False), backends.mkldnn.flags(False, allow_tf32=None):
        yield


@_plain_convolutions()
def lower(program: Any, folder: Path, config: Any = None) -> Exported:

    weight_dtype = main_dtype(_weights_in_use(program))
    # Its check of types runs the operators, which can fix an open size at the example's.
    checks = EdgeCompileConfig(_check_ir_validity=False) if program.range_constraints else None
    edge = to_edge_transform_and_lower(
        program, partitioner=[XnnpackPartitioner()], compile_config=checks
    )
    counts = get_delegation_info(edge.exported_program().graph_module).delegation_by_operator
    counts.pop("getitem", None)  # unpacks a tuple, and computes nothing
    delegated = sum(count.delegated for count in counts.values())
    total = delegated + sum(count.non_delegated for count in counts.values())
    with (folder / PROGRAM_FILE).open("wb") as file:
        edge.to_executorch(config).write_to_file(file)
    return Exported(
        [PROGRAM_FILE], weight_dtype, "torch.export", delegated / total if total else None
    )


def lower_decoder(model: Any, graph: DecoderGraph, folder: Path, quantized: bool) -> Exported:
    """One method reads the prompt and makes each token, so its length is left open."""

    step, (ids, mask) = FixedCache(model, graph), graph.probe(EXAMPLE)
    example = as_tensors(fixed_inputs(ids, mask, mask.cumsum(1) - 1, step.length))
    shapes = None
    if ids.shape[1] > 1:
        new = torch.export.Dim("new", min=1, max=ids.shape[1])
        shapes = ({1: new}, {2: new}, {1: new}, {0: new})
    # Or the cache would start as whatever was in memory, and a NaN there can't be masked.
    zeroed = [InitializedMutableBufferPass(["cached_"])]
    config = ExecutorchBackendConfig(passes=zeroed, do_quant_fusion_and_const_prop=quantized)
    with torch.no_grad(), plain_attention():
        lowered = lower(export_program(step, example, shapes), folder, config)
    cache_bytes = sum(buffer.nbytes for buffer in step.buffers(recurse=False))
    weight_bytes = (folder / PROGRAM_FILE).stat().st_size - cache_bytes
    return dataclasses.replace(lowered, weight_bytes=weight_bytes)
