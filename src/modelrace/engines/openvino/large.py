"""Loading a large decoder without holding its weights twice.

OpenVINO copies each weight into a layout of its own at the first inference, and keeps the file's
pages mapped. Exporting a blob would take a third copy, so there is none.
"""

import mmap
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov


def read_mapped(core: Any, graph: Path, weights: Path) -> tuple[Any, mmap.mmap]:
    """The mapping must outlive the model."""
    with weights.open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    tensor = ov.Tensor(np.frombuffer(mapping, np.uint8), shared_memory=True)
    return core.read_model(graph.read_text("utf-8"), tensor), mapping
