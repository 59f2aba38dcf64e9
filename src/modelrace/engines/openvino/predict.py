"""Running an OpenVINO model. This source is copied into a shipped predict.py."""

import functools
import hashlib
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelrace.digests import file_digest
from modelrace.models.greedy import GreedyDecoder, Step
from modelrace.spec.arrays import Arrays, Runner


def compiled_models(folder: Path, settings: dict[str, Any]) -> Iterator[Any]:
    """The compiled blob if it can be trusted, and then the IR."""
    os.environ.setdefault("OPENVINO_TELEMETRY_OPTOUT", "1")
    import openvino as ov

    core, blob, cpu = ov.Core(), folder / "model.blob", Path("/proc/cpuinfo")
    device, config = settings["device"], settings["config"]
    if "blob_checksum" not in settings:
        yield core.compile_model(folder / "model.xml", device, config)
        return
    flags = re.search(r"^(?:flags|Features)\s*:(.*)", cpu.read_text() if cpu.exists() else "", re.M)
    here = [ov.get_version(), core.get_property(device, "FULL_DEVICE_NAME")]
    here.append(hashlib.sha256(flags[1].strip().encode() if flags else b"").hexdigest())
    # OpenVINO imports a damaged blob without complaint, and then gives wrong answers.
    if not blob.is_file() or file_digest(blob) != settings["blob_checksum"]:
        problem = "is missing or damaged"
    elif here != settings["blob_made_for"]:
        problem = "is for another OpenVINO or device"
    else:
        try:
            imported = core.import_model(blob.read_bytes(), device, config)
        except RuntimeError:
            problem = "doesn't import"
        else:
            yield imported
            problem = "gives wrong answers"
    print(f"model.blob {problem}, so model.xml is compiled again", file=sys.stderr)
    yield core.compile_model(folder / "model.xml", device, config)


def runners(folder: Path, settings: dict[str, Any]) -> Iterator[Runner]:
    for compiled in compiled_models(folder, settings):

        def run(inputs: Arrays, compiled: Any = compiled, own: Any = threading.local()) -> Any:  # noqa: B008
            own.request = getattr(own, "request", None) or compiled.create_infer_request()
            given = [inputs[i] for i in settings["order"]]
            return bind_inputs(own.request, given, share_outputs=False)().to_tuple()

        yield run


def decoders(folder: Path, settings: dict[str, Any]) -> Iterator[GreedyDecoder]:
    for compiled in compiled_models(folder, settings):
        yield GreedyDecoder(stateful_step(compiled.create_infer_request()))


def bind_inputs(
    request: Any, arrays: Sequence[NDArray[Any]], share_outputs: bool
) -> Callable[[], Any]:
    """Given arrays, infer() spends longer on sorting them out than a tiny model takes to run."""
    import openvino as ov

    tensors = {}
    for index, (port, array) in enumerate(zip(request.model_inputs, arrays, strict=True)):
        laid_out = np.require(array, port.get_element_type().to_dtype(), ("C", "W"))
        tensors[index] = ov.Tensor(laid_out, shared_memory=array.ndim > 0 and array.size > 0)
    if len(tensors) == 1:
        return functools.partial(request.infer, tensors[0], share_outputs=share_outputs)

    def call() -> Any:
        request.set_input_tensors(tensors)
        return request.infer(share_outputs=share_outputs)

    return call


def stateful_step(request: Any) -> Step:
    names = {name for port in request.get_compiled_model().inputs for name in port.get_names()}

    def step(ids: NDArray[Any], mask: NDArray[Any], positions: NDArray[Any]) -> NDArray[Any]:
        if ids.shape == mask.shape:
            request.reset_state()
        inputs = {"input_ids": ids, "attention_mask": mask, "position_ids": positions}
        inputs["beam_idx"] = np.arange(len(ids), dtype=np.int32)
        given = {name: array for name, array in inputs.items() if name in names}
        logits: NDArray[Any] = request.infer(given, share_inputs=True, share_outputs=True)[0]
        return logits[:, -1]

    return step
