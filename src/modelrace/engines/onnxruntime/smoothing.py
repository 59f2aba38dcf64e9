"""SmoothQuant (Xiao et al., 2023): moving activations' outliers into the weights that meet them.

An activation has one 8-bit range for all its channels, so a few large channels cost the rest their
precision. Dividing those by a factor, and multiplying the weights' rows by it, changes no result.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from modelrace.runner.protocol import scratch
from modelrace.spec.arrays import Array

_STRENGTHS = (0.25, 0.5, 0.75)
# Dividing is one more operator in each call, so it must save at least this share of the error.
_WORTH_IT = 0.2
_TRIED_TOKENS = 512
_LEAST = 1e-3
_TIMES_THE_USUAL = 2


def smooth(model: Any, feeds: Iterable[Mapping[str, Array]], in_float: Container[str]) -> int:
    """In place. Gives how many activations gained by it."""
    graph, weights = model.graph, {tensor.name: tensor for tensor in model.graph.initializer}
    uses = Counter(name for node in graph.node for name in node.input)
    layers: defaultdict[str, list[Any]] = defaultdict(list)
    for node in graph.node:
        weight = weights.get(node.input[1]) if node.op_type == "MatMul" else None
        if (
            weight
            and len(weight.dims) == 2
            and uses[weight.name] == 1
            and node.name not in in_float
        ):
            layers[node.input[0]].append(node)
    dividers = {}
    for name, (ranges, samples) in _observed(model, list(layers), feeds).items():
        own = [weights[node.input[1]] for node in layers[name]]
        joined = np.concatenate([*map(numpy_helper.to_array, own)], 1)
        if (factors := best_factors(ranges, samples, joined)) is None:
            continue
        for each in own:
            scaled = numpy_helper.to_array(each) * factors[:, None]
            each.CopyFrom(numpy_helper.from_array(scaled, each.name))
        graph.initializer.append(numpy_helper.from_array(1 / factors, f"{name}/smoothing"))
        divide = helper.make_node("Mul", [name, f"{name}/smoothing"], [f"{name}/smoothed"])
        dividers[layers[name][0].output[0]] = divide
        for node in layers[name]:
            node.input[0] = divide.output[0]
    for index in reversed(range(len(graph.node))):
        if divider := dividers.get(graph.node[index].output[0]):
            graph.node.insert(index, divider)
    return len(dividers)


def worst_layers(model: Any, feeds: Iterable[Mapping[str, Array]]) -> list[str]:
    """Those whose usual token loses far more to 8 bits than in most layers, smoothed or not."""
    weights = {tensor.name: tensor for tensor in model.graph.initializer if len(tensor.dims) == 2}
    layers = [n for n in model.graph.node if n.op_type == "MatMul" and n.input[1] in weights]
    observed = _observed(model, list(dict.fromkeys(node.input[0] for node in layers)), feeds)
    errors = {}
    for node in layers:
        weight = numpy_helper.to_array(weights[node.input[1]])
        ranges, samples = observed[node.input[0]]
        tokens = np.concatenate(samples)
        exact = tokens @ weight
        made = _rounded(tokens, ranges.max() / 127) @ _rounded(weight, np.abs(weight).max(0) / 63)
        sizes = np.linalg.norm(exact - exact.mean(0), axis=1).clip(1e-12)
        errors[node.name] = np.median(np.linalg.norm(made - exact, axis=1) / sizes)
    usual = np.median(list(errors.values()))
    return [name for name, error in errors.items() if error > _TIMES_THE_USUAL * usual]


def best_factors(ranges: Array, samples: list[Array], weight: Array) -> Array | None:
    """For each input channel, at the strength that leaves the least error. None if none helps.

    Too strong, and the outliers ruin the weights instead.
    """

    def error(factors: Array) -> float:
        scaled = weight * factors[:, None]
        rounded = _rounded(scaled, np.abs(scaled).max(0) / 63)
        inputs = [each / factors for each in samples]
        made = np.concatenate([_rounded(each, np.ptp(each) / 255) for each in inputs]) @ rounded
        return float(np.square(made - exact).sum())

    exact, rows = np.concatenate(samples) @ weight, np.abs(weight).max(1)
    ranges, rows = (np.maximum(each, _LEAST * each.max()) for each in (ranges, rows))
    if not (np.isfinite(ranges).all() and ranges.any() and rows.any()):
        return None
    best: Array = min((ranges**each / rows ** (1 - each) for each in _STRENGTHS), key=error)
    return best if error(best) < (1 - _WORTH_IT) * error(np.ones_like(best)) else None


def _rounded(values: Array, step: Any) -> Array:
    return np.asarray(np.round(values / np.where(step > 0, step, 1)) * step, np.float32)


def _observed(
    model: Any, names: list[str], feeds: Iterable[Mapping[str, Array]]
) -> dict[str, tuple[Array, list[Array]]]:
    """Each activation's range by channel, and its values [tokens, channels] in the first calls."""
    opened, file = onnx.ModelProto(), scratch() / "opened.onnx"
    opened.CopyFrom(model)
    known = {port.name for port in opened.graph.output}
    opened.graph.output.extend(onnx.ValueInfoProto(name=n) for n in names if n not in known)
    onnx.save(opened, file, save_as_external_data=True)
    del opened
    session = onnxruntime.InferenceSession(file, providers=["CPUExecutionProvider"])
    found: dict[str, tuple[Array, list[Array]]] = {}
    for feed in feeds if names else ():
        for name, values in zip(names, session.run(names, feed), strict=True):
            tokens = values.reshape(-1, values.shape[-1])
            ranges, samples = found.get(name, (np.float32(0), []))
            is_wanted = sum(map(len, samples)) < _TRIED_TOKENS
            samples += [tokens[:_TRIED_TOKENS].copy()] if is_wanted else []
            found[name] = np.maximum(ranges, np.abs(tokens).max(0)), samples
    return found
