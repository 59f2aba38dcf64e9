"""int8 on OpenVINO, through NNCF."""

import re
from collections.abc import Iterable
from typing import Any

import nncf
import numpy as np

from modelrace.engines.base import QuantizeJob
from modelrace.engines.float_nodes import with_feeders
from modelrace.errors import Unsupported
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Arrays

# The careful recipes run the model over these again for each layer.
_FEW_SAMPLES = 64
_RANKING_BATCHES = 8
_MOST_REVERTS = 6
_AIMED_ERROR = 0.02


def quantized(model: Any, job: QuantizeJob) -> Any:
    result = nncf.compress_weights(model) if job.recipe == "weights" else _calibrated(model, job)
    constants = (node for node in result.get_ops() if node.get_type_name() == "Constant")
    if not any(node.get_element_type().get_type_name() in ("i8", "u8") for node in constants):
        raise Unsupported("NNCF left no layer in int8")
    return result


def uses_seven_bits(job: QuantizeJob) -> bool:
    """Compressed weights are multiplied in floating point."""
    return job.may_saturate and job.recipe != "weights"


def _beyond_convolutions(model: Any) -> list[str]:
    """The last convolution, which feeds the transformer, and all that doesn't lead to it."""
    nodes = {node.get_friendly_name(): node for node in model.get_ordered_ops()}

    def feeders(name: str) -> list[str]:
        return [value.get_node().get_friendly_name() for value in nodes[name].input_values()]

    last = [name for name, node in nodes.items() if node.get_type_name() == "Convolution"][-1]
    body = with_feeders(feeders(last), feeders)
    return [name for name in nodes if name not in body]


def _calibrated(model: Any, job: QuantizeJob) -> Any:
    calibration = job.calibration
    assert calibration

    def inputs(index: int) -> Arrays:
        report(f"quantize: {job.recipe}", index, calibration.batches)
        return calibration.inputs(index)

    def closeness(compiled: Any, indices: Iterable[int]) -> tuple[float, list[float]]:
        """1 less the relative error, which ranks layers far more finely than accuracy does."""
        shares = []
        for index in indices:
            got, want = (
                np.nan_to_num(np.concatenate([np.ravel(array) for array in arrays]).astype(float))
                for arrays in (compiled(inputs(index)).to_tuple(), calibration.expected(index))
            )
            shares.append(float(1 - np.linalg.norm(got - want) / (np.linalg.norm(want) or 1)))
        return float(np.mean(shares)), shares

    every = nncf.Dataset(list(range(calibration.batches)), inputs)
    count = min(calibration.batches, -(-_FEW_SAMPLES // job.snapshot.behaviour.batch_size))
    few = nncf.Dataset(list(range(count)), inputs)
    kind = nncf.ModelType.TRANSFORMER if job.snapshot.has_attention else None
    common: dict[str, Any] = {"model_type": kind, "subset_size": calibration.batches}
    if job.float_layers:
        # A trace names each node after its module, from the adapter that holds the model.
        patterns = [rf".*\.model\.{re.escape(name)}[./].*" for name in job.float_layers]
        common["ignored_scope"] = nncf.IgnoredScope(patterns=patterns, validate=False)
    # Left alone, NNCF narrows the first layer only.
    fix = nncf.OverflowFix.ENABLE if job.may_saturate else None
    advanced = nncf.AdvancedQuantizationParameters(overflow_fix=fix)
    if job.recipe == "convolutions":
        scope = common.get("ignored_scope", nncf.IgnoredScope(validate=False))
        scope.names, scope.types = _beyond_convolutions(model), ["MatMul"]
        common |= {"model_type": None, "ignored_scope": scope}
    if job.recipe in ("static", "convolutions"):
        return nncf.quantize(model, every, advanced_parameters=advanced, **common)
    common["preset"] = nncf.QuantizationPreset.MIXED
    if job.recipe == "bias-corrected":
        common["fast_bias_correction"] = False
        return nncf.quantize(model, every, advanced_parameters=advanced, **common)
    restoring = nncf.AdvancedAccuracyRestorerParameters(
        max_num_iterations=_MOST_REVERTS, ranking_subset_size=_RANKING_BATCHES
    )
    return nncf.quantize_with_accuracy_control(
        model,
        every,
        few,
        closeness,
        max_drop=_AIMED_ERROR,
        advanced_quantization_parameters=advanced,
        advanced_accuracy_restorer_parameters=restoring,
        **common,
    )
