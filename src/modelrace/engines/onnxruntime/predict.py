"""Running an ONNX Runtime session. This source is copied into a shipped predict.py."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.models.greedy import GreedyDecoder, Step
from modelrace.spec.arrays import Array, Runner


def runners(folder: Path, settings: dict[str, Any]) -> Iterator[Runner]:
    session, feeds = session_as_raced(folder, settings), settings["feeds"]
    run = BoundBuffers(session, settings) if settings["bound"] else partial(session.run, None)
    yield lambda inputs: run({port: inputs[i] for port, i in feeds.items()})


class BoundBuffers:
    """A session whose inputs are copied into buffers that it keeps on its device."""

    def __init__(self, session: Any, settings: Mapping[str, Any]) -> None:
        self._session, self._binding = session, session.io_binding()
        on_cuda = session.get_providers()[0].startswith("CUDA")
        self._place = ("cuda", int(settings["device_id"])) if on_cuda else ("cpu", 0)
        self._outputs = [port.name for port in session.get_outputs()]
        self._buffers: dict[str, Any] = {}

    def __call__(self, inputs: Mapping[str, Array]) -> Any:
        self.fill(inputs)
        self.compute()
        return self._binding.copy_outputs_to_cpu()

    def fill(self, inputs: Mapping[str, Array]) -> None:
        for name, array in inputs.items():
            shape, buffer = self._buffers.get(name, (None, None))
            if shape != array.shape:
                from onnxruntime import OrtValue

                buffer = OrtValue.ortvalue_from_shape_and_type(
                    array.shape, array.dtype, *self._place
                )
                self._buffers[name] = array.shape, buffer
            buffer.update_inplace(np.asarray(array, order="C"))
            # Each time, since a port that is read on the CPU gets its copy as it is bound.
            self._binding.bind_ortvalue_input(name, buffer)

    def compute(self) -> None:
        for name in self._outputs:  # each time, since a shape may depend on the inputs' values
            self._binding.bind_output(name, *self._place)
        self._session.run_with_iobinding(self._binding)
        self._binding.synchronize_outputs()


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
        tf32 = str(int(settings["tf32"]))
        provider = (provider, {"device_id": settings["device_id"], "use_tf32": tf32})
    session = ort.InferenceSession(file, options, providers=[provider])
    session.disable_fallback()
    return session
