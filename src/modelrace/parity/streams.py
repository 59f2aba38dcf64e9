"""Running a model whose outputs feed back for many steps, and comparing it with eager's run."""

import dataclasses
import json
import math
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from modelrace.errors import one_line
from modelrace.parity.channels import scale_of
from modelrace.parity.tensors import Rules, compare
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Arrays, Runner, read_arrays, write_arrays
from modelrace.spec.parity import Parity
from modelrace.spec.snapshot import Snapshot

_STEPS_FILE, _FRAMES_FILE, _ANSWERS_FILE = "stream.json", "stream-in.npz", "stream-out.npz"
_LAST_CHECKS = 9


@dataclasses.dataclass(frozen=True)
class Stream:
    frames: Sequence[Arrays]
    """Inputs that are given in turn, again and again. Their states are replaced."""
    answers: dict[int, Arrays]
    """Eager's, at the steps that are checked. The first step is 1."""

    def save(self, folder: Path) -> None:
        (folder / _STEPS_FILE).write_text(json.dumps([len(self.frames), *self.answers]))
        write_arrays(folder / _FRAMES_FILE, [array for each in self.frames for array in each])
        write_arrays(folder / _ANSWERS_FILE, [a for each in self.answers.values() for a in each])

    @classmethod
    def read(cls, folder: Path) -> "Stream":
        frames, *steps = json.loads((folder / _STEPS_FILE).read_text())
        answers = _groups(read_arrays(folder / _ANSWERS_FILE), len(steps))
        return cls(
            _groups(read_arrays(folder / _FRAMES_FILE), frames),
            dict(zip(steps, answers, strict=True)),
        )


def run_stream(
    answer: Runner, frames: Sequence[Arrays], states: Sequence[tuple[int, int]], steps: int
) -> Iterator[tuple[int, Arrays]]:
    """Each step's number and outputs, from states of zeros."""
    held = {given: np.zeros_like(frames[0][given]) for _, given in states}
    for step in range(steps):
        report("running a stream", step, steps)
        outputs = answer([held.get(i, array) for i, array in enumerate(frames[step % len(frames)])])
        held = {given: np.asarray(outputs[output], held[given].dtype) for output, given in states}
        yield step + 1, outputs


def check_stream(
    snapshot: Snapshot, answer: Runner, tolerance: float, low_bit: bool
) -> tuple[Parity, int]:
    """In low-bit the odd step is far off, so the median of the last few is judged."""
    stream, behaviour = Stream.read(snapshot.folder), snapshot.behaviour
    names, steps = [spec.name for spec in behaviour.outputs], max(stream.answers)
    by_output = zip(*stream.answers.values(), strict=True)
    scales = [statistics.median(map(scale_of, arrays)) for arrays in by_output]
    found: list[Parity] = []
    try:
        for step, outputs in run_stream(answer, stream.frames, behaviour.states, steps):
            if expected := stream.answers.get(step):
                where = f" at step {step:,} of a stream, with its own state fed back"
                rules = Rules(not low_bit)
                sound = compare(expected, outputs, math.inf, scales, where, rules, names)
                found.append(compare(expected, outputs, tolerance, scales, where, rules, names))
                if sound.problem or (found[-1].problem and not low_bit):
                    return found[-1], step
    except Exception as error:
        return Parity(problem=f"raised in a stream, which eager takes: {one_line(error)}"), 0
    if low_bit:
        last = sorted(found[-_LAST_CHECKS:], key=lambda parity: parity.max_rel_diff)
        return last[len(last) // 2], steps
    return sum(found, Parity()), steps


def _groups(arrays: Arrays, count: int) -> list[Arrays]:
    size = len(arrays) // count
    return [arrays[start : start + size] for start in range(0, len(arrays), size)]
