"""Running an ExecuTorch program. This source is copied into a shipped predict.py."""

import ctypes
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.models.greedy import GreedyDecoder, fixed_steps, in_chunks
from modelrace.spec.arrays import Runner

PROGRAM_FILE = "model.pte"


def runners(folder: Path, settings: dict[str, Any]) -> Iterator[Runner]:
    os.environ["EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT"] = "executorch"  # or it imports torch
    method = method_of(folder / PROGRAM_FILE, settings["threads"])
    yield lambda inputs: [np.array(output) for output in method.execute(inputs, False)]


def method_of(file: Path, threads: int) -> Any:
    from executorch.extension.pybindings import portable_lib
    from executorch.runtime import Runtime as ExecuTorchRuntime

    # For quantised operators that XNNPACK doesn't take. Its own loader would import torch.
    for library in Path(portable_lib.__file__).parents[2].glob("lib/*_kernels_quantized.*"):
        ctypes.CDLL(str(library))
    # XNNPACK takes hold of the pool when a method loads, so this has to come first.
    portable_lib._unsafe_reset_threadpool(threads)
    # From a path: a program loaded from bytes can outlive them.
    return ExecuTorchRuntime.get().load_program(file).load_method("forward")


def decoders(folder: Path, settings: dict[str, Any]) -> Iterator[GreedyDecoder]:
    (run,) = runners(folder, settings)
    step = fixed_steps(lambda inputs: run(inputs)[-1], settings["cache_tokens"])
    yield GreedyDecoder(in_chunks(step, settings["step_tokens"]))
