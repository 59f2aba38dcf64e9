"""Exporting one decode step with transformers' exporter. The KV cache goes in and comes out."""

from pathlib import Path
from typing import Any

from transformers import DynamicCache
from transformers.exporters import OnnxConfig, OnnxExporter

from modelrace.errors import Unsupported
from modelrace.models.decoder_export import step_inputs
from modelrace.spec.graphs import DecoderGraph


def write_decoder(model: Any, graph: DecoderGraph, file: Path) -> None:
    config = OnnxConfig(dynamic=True, ort_fusions="cpu")
    # A sliding layer would keep its own count. This one keeps every token, and the mask slides.
    plain = DynamicCache() if getattr(model.config, "sliding_window", None) else None
    program = OnnxExporter().export(model, step_inputs(model, graph, plain), config).program
    cache = [port for port in program.graph.inputs if str(port.name).startswith("input.")]
    if not cache or not all(str(port.name).endswith((".keys", ".values")) for port in cache):
        raise Unsupported("its cache holds other state than keys and values")
    OnnxExporter.save_program(program, file)
