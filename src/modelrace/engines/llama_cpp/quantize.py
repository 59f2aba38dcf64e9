"""Quantising a GGUF file with llama.cpp's own quantiser."""

import ctypes
import os
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from modelrace.engines.base import QuantizeJob
from modelrace.engines.llama_cpp.predict import llama_library
from modelrace.errors import Unsupported
from modelrace.runner.host import available_cores
from modelrace.spec.arrays import Array

_BUFFER_BYTES = 1 << 30


def write_quantized(exported: Path, job: QuantizeJob, file: Path) -> bool:
    """Says whether it used an importance matrix, which Q8_0 has no use for."""
    api = llama_library()
    options = api.llama_model_quantize_default_params()
    options.ftype = getattr(api, f"LLAMA_FTYPE_MOSTLY_{job.recipe.upper()}")
    options.nthread, options.max_buf_size = available_cores(), _BUFFER_BYTES
    importance = _by_tensor(job.calibration.importance()) if job.calibration else {}
    if calibrated := bool(importance) and job.recipe != "q8_0":
        entries: Any = (api.llama_model_imatrix_data * (len(importance) + 1))()  # and a null
        for entry, (name, values) in zip(entries, importance.items(), strict=False):
            entry.name, entry.size = name.encode(), values.size
            entry.data = values.ctypes.data_as(ctypes.POINTER(ctypes.c_float))
        options.imatrix = entries
    if api.llama_model_quantize(os.fsencode(exported), os.fsencode(file), ctypes.byref(options)):
        raise Unsupported(f"llama.cpp can't quantise it to {job.recipe.upper()}")
    return calibrated


def _by_tensor(importance: dict[str, Array]) -> dict[str, Array]:
    """GGUF names a layer alike in every architecture."""
    maps = [
        gguf.get_tensor_name_map(architecture, len(importance))
        for architecture in (gguf.MODEL_ARCH.LLAMA, gguf.MODEL_ARCH.GPT2)
    ]
    return {
        f"{name}.weight": np.ascontiguousarray(values, np.float32)
        for layer, values in importance.items()
        if (name := next(filter(None, (names.get_name(layer) for names in maps)), None))
    }
