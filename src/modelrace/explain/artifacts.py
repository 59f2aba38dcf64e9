"""Finding where an artifact parts from eager, by looking for eager's values among its own.

Names don't survive every exporter, so tensors are matched by shape and value. An operator that was
fused away has no match, but it is right if something that depends on it has one.
"""

import math
from collections.abc import Sequence

import numpy as np

from modelrace.explain.calls import ModuleCall
from modelrace.explain.operators import Recording, Step
from modelrace.models.adapter import output_arrays
from modelrace.parity.channels import magnitudes, scale_of, widened
from modelrace.parity.tensors import Rules, compare
from modelrace.spec.arrays import Array
from modelrace.spec.blame import Blame, Explanation, Intermediate

_METHOD = (
    "Eager's intermediate values were looked for among the artifact's. An operator is listed if "
    "its inputs were found, and neither its output nor anything that follows from it."
)
_MOST_FUSED = 3


def blame_in_artifact(
    whole: ModuleCall, tensors: Sequence[Intermediate], tolerance: float
) -> Explanation:
    recording = Recording(whole)
    by_size: dict[int, list[Array]] = {}
    for tensor in tensors:
        by_size.setdefault(tensor.values.size, []).append(tensor.values)
    steps = recording.steps
    errors = [_nearest(step, recording, by_size, tolerance) for step in steps]
    is_read_by_right: set[int] = set()
    is_right = [False] * len(steps)
    for index, step in reversed(list(enumerate(steps))):
        error = errors[index]
        is_right[index] = (error is not None and error <= tolerance) or (
            not is_read_by_right.isdisjoint(step.writes)
        )
        if is_right[index] and _tells(step, recording):
            is_read_by_right.update(step.reads)
    spoilt: set[int] = set()
    blames: list[Blame] = []
    for index, step in enumerate(steps):
        if not is_right[index] and _reaches_the_result(index, recording):
            if spoilt.isdisjoint(step.reads):
                # It may have been fused with the next few, whose output is then the nearest.
                near = [e for e in errors[index : index + _MOST_FUSED] if e is not None]
                own = step.blame(min(near, default=math.inf), "the artifact has no such values")
                blames.append(_altered_afterwards(step, recording, tensors, tolerance) or own)
            spoilt.update(step.writes)
    return Explanation(_METHOD, blames)


def _altered_afterwards(
    reader: Step, recording: Recording, tensors: Sequence[Intermediate], tolerance: float
) -> Blame | None:
    """A module that feeds this step, if the artifact has its output and then changes it there."""
    last_steps = {step.module: step for step in recording.steps}
    for module, step in last_steps.items():
        if module == reader.module or set(step.writes).isdisjoint(reader.reads):
            continue
        # The model may have been exported inside a wrapper.
        own = [t for t in tensors if t.module == module]
        own = own or [t for t in tensors if (t.module or "").endswith(f".{module}")]
        size = recording.values[step.writes[0]].numel()
        last = [t.values for t in own if t.values.size == size][-1:]
        if (error := _nearest(step, recording, {size: last}, tolerance) or 0) > tolerance:
            return step.blame(error, "the artifact changes its output")
    return None


def _nearest(
    step: Step, recording: Recording, by_size: dict[int, list[Array]], tolerance: float
) -> float | None:
    """How far its output is from the artifact's nearest tensor. None if none has its size."""
    (want,) = output_arrays(recording.values[step.writes[0]])
    candidates = [tensor.reshape(want.shape) for tensor in by_size.get(want.size, ())]
    if not candidates:
        return None

    def distance(got: Array) -> float:
        with np.errstate(invalid="ignore"):
            largest = magnitudes(widened(want) - widened(got)).max(initial=0)
        return largest if np.array_equal(np.isfinite(want), np.isfinite(got)) else math.inf

    got = min(candidates, key=distance)
    parity = compare([want], [got], 10 * tolerance, rules=Rules(False, [{}]))
    return max(parity.max_rel_diff, distance(got) / (scale_of(want) or 1))


def _tells(step: Step, recording: Recording) -> bool:
    """A constant, such as a saturated gate, would match whatever its inputs were."""
    output = recording.values[step.writes[0]].flatten()
    return len(output) == 1 or bool((output != output[:1]).any())


def _reaches_the_result(index: int, recording: Recording) -> bool:
    reached = set(recording.steps[index].writes)
    for step in recording.steps[index + 1 :]:
        reached.update(() if reached.isdisjoint(step.reads) else step.writes)
    return not reached.isdisjoint(recording.results)
