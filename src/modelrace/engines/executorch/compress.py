"""A decoder's weights in 8 or 4 bits, through torchao, for XNNPACK and the quantised kernels."""

from collections import Counter
from typing import Any

import executorch.kernels.quantized  # noqa: F401 - registers the embedding's kernel
import torch
from torch import nn
from torchao.quantization import (
    Int8DynamicActivationIntxWeightConfig,
    IntxWeightOnlyConfig,
    PerAxis,
    PerGroup,
    quantize_,
)

from modelrace.errors import Unsupported
from modelrace.runner.protocol import report

_GROUP = 32


def compress(model: Any, precision: str) -> tuple[str, int | None]:
    """In place. Gives the scheme and its group size. The head and embeddings keep 8 bits."""
    head, layers = model.get_output_embeddings(), list(model.modules())
    counts: Counter[str] = Counter()
    for index, layer in enumerate(layers):
        report("quantize", index, len(layers))
        if not isinstance(layer, nn.Linear | nn.Embedding):
            continue
        name, size = "int8 by channel", layer.weight.numel()
        if isinstance(layer, nn.Embedding):
            layer.padding_idx = None  # only training heeds it, and the kernel's pattern has none
            config = IntxWeightOnlyConfig(torch.int8, PerAxis(0))
        elif precision == "int4" and layer is not head and layer.in_features % _GROUP == 0:
            name = f"int4 in groups of {_GROUP}"
            config = Int8DynamicActivationIntxWeightConfig(
                torch.int4,  # type: ignore[attr-defined,unused-ignore]
                PerGroup(_GROUP),
                intx_choose_qparams_algorithm="hqq_scale_only",
            )
        else:
            config = Int8DynamicActivationIntxWeightConfig(torch.int8, PerAxis(0))
        quantize_(layer, config, lambda *_: True)
        counts[name] += size
    if not any(name.startswith(precision) for name in counts):
        raise Unsupported(f"no layer's inputs divide into groups of {_GROUP}")
    parts = ", ".join(f"{size / counts.total():.0%} {name}" for name, size in counts.most_common())
    return f"torchao, int8 activations ({parts})", _GROUP if len(counts) > 1 else None
