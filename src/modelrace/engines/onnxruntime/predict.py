"""Running an ONNX Runtime session. This source is copied into a shipped predict.py."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.models.greedy import GreedyDecoder, Step
from modelrace.spec.arrays import Array, Runner


def runners(folder: Path, settings: dict[str, Any]) -> Iterator[Runner]:
    session, feeds = session_as_raced(folder, settings), settings["feeds"]
    yield lambda inputs: session.run(None, {port: inputs[i] for port, i in feeds.items()})


def decoders(folder: Path, settings: dict[str, Any]) -> Iterator[GreedyDecoder]:
    yield GreedyDecoder(cached_step(session_as_raced(folder, settings)))


def cached_step(session: Any) -> Step:
    """Each step's outputs, but for the logits, are the next one's inputs."""
    ports = {port.name for port in session.get_inputs()}
    shapes = {port.name: port.shape for port in session.get_outputs() if port.name != "logits"}
    pasts = [name.replace("output.", "input.", 1) for name in shapes]
    cache: list[Array] = []

    def step(ids: Array, mask: Array, positions: Array) -> Array:
        if ids.shape == mask.shape:
            empty = ((len(ids), int(heads), 0, int(size)) for _, heads, _, size in shapes.values())
            cache[:] = (np.zeros(shape, np.float32) for shape in empty)
        given = {"input_ids": ids, "attention_mask": mask, "position_ids": positions}
        inputs = {name: given[name] for name in ports & given.keys()}
        inputs.update(zip(pasts, cache, strict=True))
        logits, *cache[:] = session.run(["logits", *shapes], inputs)
        last: Array = logits[:, -1]
        return last

    return step


def session_as_raced(folder: Path, settings: dict[str, Any]) -> Any:
    session = session_of(folder / "model.onnx", settings)
    if session.get_providers()[0] != settings["provider"]:
        raise RuntimeError(f"ONNX Runtime can't start {settings['provider']} here.")
    return session


def session_of(file: Path, settings: Mapping[str, Any], trace: Path | None = None) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime as ort

    options, provider = ort.SessionOptions(), settings["provider"]
    options.intra_op_num_threads = settings["intra_op_num_threads"]
    options.enable_cpu_mem_arena = settings["memory_arena"]
    if not settings["spinning"]:
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if settings["takes_turns"]:  # or its idle threads would spin beside another graph's
        options.add_session_config_entry("session.force_spinning_stop", "1")
    if not settings["optimize"]:
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    if trace:
        options.enable_profiling, options.profile_file_prefix = True, str(trace)
    if provider.startswith("CUDA"):
        ort.preload_dlls()
        provider = (provider, {"device_id": settings["device_id"], "use_tf32": "0"})
    session = ort.InferenceSession(file, options, providers=[provider])
    session.disable_fallback()
    return session
