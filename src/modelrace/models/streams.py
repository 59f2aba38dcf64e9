"""--state: which outputs feed back, and eager's answers over a long stream."""

import dataclasses
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from modelrace.errors import BadInput, unknown_name
from modelrace.models.adapter import as_tensors, output_arrays
from modelrace.models.probes import Probe
from modelrace.parity.streams import Stream, run_stream
from modelrace.parity.tensors import compare
from modelrace.spec.arrays import Arrays
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import EXAMPLE, REAL, Behaviour, TensorSpec
from modelrace.usercode.importing import blame

_STEPS = 1000
_MOST_CHECKS, _MOST_FRAMES, _MOST_BYTES = 100, 64, 64 << 20
# A third of the default tolerance.
_MOST_ROUNDING = 3e-5


def write_stream(
    model: nn.Module, case: Case, probes: Sequence[Probe], behaviour: Behaviour, folder: Path
) -> Behaviour:
    """It ends where rounding alone would take eager elsewhere, as in a chaotic model."""
    states = _states(case, behaviour)
    frames, generator = _frames(probes, behaviour), np.random.default_rng(0)

    def eager(inputs: Arrays) -> Arrays:
        try:
            with torch.no_grad():
                return output_arrays(behaviour.call.run(model, as_tensors(inputs)))
        except Exception as error:
            cause = blame(error, case.target.file)
            raise BadInput(
                f"{case.name} fails in a stream that starts at zeros: {cause}."
            ) from error

    def nudged(inputs: Arrays) -> Arrays:
        ways = (generator.choice([-np.inf, np.inf], a.shape) for a in inputs)
        pairs = zip(inputs, ways, strict=True)
        return eager([_nudged(array, way) for array, way in pairs])

    size = sum(array.nbytes for array in probes[EXAMPLE].outputs)
    every = _STEPS // int(np.clip(_MOST_BYTES // max(1, size), 2, _MOST_CHECKS))
    answers: dict[int, Arrays] = {}
    left_out = behaviour.left_out
    runs = (run_stream(each, frames, states, _STEPS) for each in (eager, nudged))
    for (step, outputs), (_, others) in zip(*runs, strict=True):
        is_finite = all(np.isfinite(outputs[index]).all() for index, _ in states)
        scales = behaviour.output_scales
        if answers and (not is_finite or compare(outputs, others, _MOST_ROUNDING, scales).problem):
            cause = "rounding alone changes eager's answer" if is_finite else "eager overflows"
            left_out += (f"a stream beyond step {max(answers):,}, where {cause}",)
            break
        if step % every == 0 or step in (1, 2, 5):
            answers[step] = outputs
    Stream(frames, answers).save(folder)
    return dataclasses.replace(behaviour, states=states, left_out=left_out)


def _nudged(array: np.ndarray, towards: np.ndarray) -> np.ndarray:
    if array.dtype.kind != "f":
        return array
    return np.where(array == 0, array, np.nextafter(array, towards.astype(array.dtype)))


def _states(case: Case, behaviour: Behaviour) -> tuple[tuple[int, int], ...]:
    states = []
    for output, given in case.states:
        pair = _find("output", output, behaviour.outputs), _find("input", given, behaviour.inputs)
        made, taken = behaviour.outputs[pair[0]], behaviour.inputs[pair[1]]
        if (made.shape, made.dtype) != (taken.shape, taken.dtype):
            raise BadInput(
                f"--state {output}={given}: {made.name} is {made.dtype} {made.shape}, and "
                f"{taken.name} is {taken.dtype} {taken.shape}. A state must keep its shape."
            )
        states.append(pair)
    if len({given for _, given in states}) < len(states):
        raise BadInput("--state feeds two outputs into one input.")
    return tuple(states)


def _find(role: str, name: str, specs: Sequence[TensorSpec]) -> int:
    """By its key or path, or by its position among the tensors."""

    def words(text: str) -> list[str]:
        return re.findall(r"\w+", re.sub(r"^output(?=[.\[])", "", text))

    if name.isdecimal() and int(name) < len(specs):
        return int(name)
    whole = [index for index, spec in enumerate(specs) if words(spec.name) == words(name)]
    last = [index for index, spec in enumerate(specs) if words(spec.name)[-1:] == [name]]
    if name.isdecimal() or len(found := whole or last) != 1:
        known = [f"{index} ({spec.name})" for index, spec in enumerate(specs)]
        raise unknown_name(f"{role} for --state:", name, known)
    return found[0]


def _frames(probes: Sequence[Probe], behaviour: Behaviour) -> list[Arrays]:
    """The real inputs in their order, or else many shuffles of the generated one."""
    typical = [probes[index] for index in behaviour.typical]
    if real := [probe.inputs for probe in typical if probe.kind == REAL]:
        return real
    first, generator = typical[0].inputs, np.random.default_rng(0)
    count = min(_MOST_FRAMES, math.ceil(_MOST_BYTES / max(1, sum(a.nbytes for a in first))))
    return [
        [
            generator.permutation(a.ravel()).reshape(a.shape) if a.dtype.kind == "f" else a
            for a in first
        ]
        for _ in range(count)
    ]
