"""The inputs that parity is proved on, and what eager answers to them."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from modelrace.errors import BadInput
from modelrace.models.adapter import as_tensors, dtype_name, named_outputs, output_arrays
from modelrace.models.snapshot import EXAMPLE, Arrays, Behaviour, TensorSpec
from modelrace.models.sources import blame
from modelrace.race.parity import scale_of
from modelrace.suite.targets import Case

Shapes = tuple[tuple[int, ...], ...]

# Each starts from its own draw of standard normal noise.
_KINDS: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {
    "example": lambda noise: noise,
    "normal": lambda noise: noise,
    "positive": np.abs,
    "negative": lambda noise: -np.abs(noise),
    "large": lambda noise: noise * 10,
    "small": lambda noise: noise / 100,
}
# Rounding may differ between two calls, though far less than any tolerance.
_REPEAT_TOLERANCE = 1e-5
# With less variation than the default tolerance, an export that ignored its input would pass.
_LEAST_VARIATION = 1e-4


@dataclass(frozen=True)
class Probe:
    name: str
    inputs: Arrays
    outputs: Arrays


def input_shapes(case: Case, default: tuple[int, ...] | None) -> Shapes:
    shapes = case.input_shapes or (default or (),)
    return tuple((case.batch_size or shape[0], *shape[1:]) for shape in shapes)


def run_probes(model: nn.Module, case: Case, shapes: Shapes) -> tuple[list[Probe], Behaviour]:
    with torch.no_grad():
        probes = [_probe(model, case, index, kind, shapes) for index, kind in enumerate(_KINDS)]
        example = probes[EXAMPLE]
        tensors = as_tensors(example.inputs)
        result = model(*tensors)
    named = list(named_outputs(result))
    if not named:
        raise BadInput(f"{case.name} returns no tensor, so there is nothing to compare.")
    magnitudes = [
        [scale_of(probe.outputs[index]) for probe in probes if index < len(probe.outputs)]
        for index in range(max(len(probe.outputs) for probe in probes))
    ]
    return probes, Behaviour(
        inputs=tuple(map(_spec, _input_names(model, len(tensors)), tensors)),
        outputs=tuple(_spec(name, tensor) for name, tensor in named),
        probes=tuple(probe.name for probe in probes),
        output_scales=tuple(float(np.median(values)) for values in magnitudes),
        mutates_inputs=not _alike(output_arrays(tensors), example.inputs, 0),
        repeatable=_alike(output_arrays(result), example.outputs, _REPEAT_TOLERANCE),
        varies=not all(
            _alike(probe.outputs, example.outputs, _LEAST_VARIATION) for probe in probes
        ),
    )


def _draw(index: int, kind: str, shapes: Shapes) -> Arrays:
    generator = np.random.default_rng(index)
    return [_KINDS[kind](generator.standard_normal(shape, np.float32)) for shape in shapes]


def _probe(model: nn.Module, case: Case, index: int, kind: str, shapes: Shapes) -> Probe:
    """Run one kind of input, or the nearest thing to it that the model is defined for.

    A model that takes a logarithm or checks its range has no right answer for other inputs.
    """
    first_error: Exception | None = None
    undefined: Probe | None = None
    try:
        drawn = _draw(index, kind, shapes)
    except (MemoryError, ValueError) as error:
        raise BadInput(f"Inputs of shape {_spelt(shapes)} don't fit in memory.") from error
    for name, inputs in (
        (kind, drawn),
        (f"{kind}, made positive", [np.abs(array) for array in drawn]),
        (f"{kind}, squeezed into 0..1", [np.abs(array) / (1 + np.abs(array)) for array in drawn]),
    ):
        try:
            probe = Probe(name, inputs, output_arrays(model(*as_tensors(inputs))))
        except BadInput:
            raise
        except Exception as error:
            first_error = first_error or error
            continue
        if not any(np.isnan(output).any() for output in probe.outputs):
            return probe
        undefined = undefined or probe
    if undefined:
        return undefined
    assert first_error is not None
    raise BadInput(
        f"{case.name} fails on a float32 input of shape {_spelt(shapes)}: "
        f"{blame(first_error, case.target.file)}. Check --input-shape, and that it takes floats."
    ) from first_error


def _alike(first: Arrays, second: Arrays, tolerance: float) -> bool:
    return len(first) == len(second) and all(
        a.shape == b.shape
        and np.allclose(a, b, rtol=0, atol=tolerance * scale_of(b), equal_nan=True)
        for a, b in zip(first, second, strict=True)
    )


def _input_names(model: nn.Module, count: int) -> list[str]:
    try:
        parameters = inspect.signature(model.forward).parameters.values()
    except ValueError:  # a scripted module has no Python signature
        parameters = {}.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return [*names, *(f"input[{index}]" for index in range(len(names), count))][:count]


def _spec(name: str, tensor: torch.Tensor) -> TensorSpec:
    return TensorSpec(name, tuple(tensor.shape), dtype_name(tensor.dtype))


def _spelt(shapes: Shapes) -> str:
    return " and ".join("x".join(map(str, shape)) for shape in shapes)
