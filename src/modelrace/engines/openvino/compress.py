"""A decoder's weights in 8 or 4 bits, through NNCF."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import nncf
import numpy as np

from modelrace.engines.base import QuantizeJob
from modelrace.errors import Unsupported
from modelrace.spec.arrays import Array

_GROUP = 64
_FITTED_TOKENS = 128
_BITS = {"u4": 4, "i4": 4, "u8": 8, "i8": 8}


def compressed(model: Any, job: QuantizeJob, precision: str) -> Any:
    """In 4 bits too, NNCF keeps the embeddings and the head in 8."""
    if precision == "int8":
        kept = _first_and_last(model) if job.recipe == "mixed" else None
        return nncf.compress_weights(model, ignored_scope=kept)
    assert job.calibration
    fallback = nncf.GroupSizeFallbackMode.ADJUST
    return nncf.compress_weights(
        model,
        mode=nncf.CompressWeightsMode.INT4_ASYM,
        group_size=_GROUP,
        ratio=0.5 if job.recipe == "mixed" else 1.0,
        dataset=nncf.Dataset(list(_feeds(model, job))),
        awq=True,
        advanced_parameters=nncf.AdvancedCompressionParameters(group_size_fallback_mode=fallback),
    )


def describe_scheme(model: Any, precision: str) -> tuple[str, int | None]:
    """With the group size, if most of its low-bit weights have one. Both are read from the IR."""
    counts: Counter[tuple[int, int | None]] = Counter()
    constants = [node for node in model.get_ops() if node.get_type_name() == "Constant"]
    total = 0
    for node in constants:
        shape, kind = list(node.get_output_shape(0)), node.get_element_type().get_type_name()
        if len(shape) in (2, 3) and min(shape[0], shape[-1]) > 1:  # not scales or biases
            total += (size := int(np.prod(shape)))
            if kind in _BITS:
                counts[_BITS[kind], shape[2] if len(shape) == 3 else None] += size
    if all(f"int{bits}" != precision for bits, _ in counts):
        raise Unsupported(f"NNCF left no layer in {precision}")
    parts = (
        f"{size / total:.0%} int{bits} {f'in groups of {group}' if group else 'by channel'}"
        for (bits, group), size in counts.most_common()
    )
    return ", ".join(parts), next((group for (_, group), _ in counts.most_common() if group), None)


def _first_and_last(model: Any) -> Any:
    """The embeddings and the head."""
    products = [node for node in model.get_ordered_ops() if node.get_type_name() == "MatMul"]
    return nncf.IgnoredScope([products[-1].get_friendly_name()], types=["Gather"], validate=False)


def _feeds(model: Any, job: QuantizeJob) -> Iterator[dict[str, Array]]:
    assert job.calibration
    batch, names = job.graph.inputs[0].shape[0], {port.get_any_name() for port in model.inputs}
    for window in job.calibration.windows()[:, :_FITTED_TOKENS]:
        inputs = {
            "input_ids": np.tile(window, (batch, 1)),
            "attention_mask": np.ones((batch, len(window)), np.int64),
            "position_ids": np.tile(np.arange(len(window)), (batch, 1)),
            "beam_idx": np.arange(batch, dtype=np.int32),
        }
        yield {name: array for name, array in inputs.items() if name in names}
