"""Finding where an artifact parts from eager, by looking for eager's values among its own.

Names don't survive every exporter, so tensors are matched by shape and value. An operator that was
fused away has no match, but it is right if something that depends on it has one.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from modelrace.explain.calls import ModuleCall
from modelrace.explain.operators import Recording, Step
from modelrace.explain.sources import source_of
from modelrace.models.adapter import output_arrays
from modelrace.parity.channels import magnitudes, scale_of, widened
from modelrace.parity.tensors import Rules, compare
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.blame import Blame, Explanation, Intermediate

_METHOD = (
    "Eager's intermediate values were looked for among the artifact's. An operator is listed if "
    "its inputs were found, and neither its output nor anything that follows from it."
)
_MOST_FUSED = 3


def blame_in_artifact(
    whole: ModuleCall,
    tensors: Sequence[Intermediate],
    outputs: Arrays,
    tolerance: float,
    known_wrong: bool,
) -> Explanation:
    search = _Search(whole, tensors, tolerance)
    missing, wrong = search.missing_values(outputs), search.wrong_results(outputs)
    found = [*missing.values()]
    if wrong or known_wrong:
        found[:0] = itertools.islice(search.altered_modules(min(missing, default=None)), 1)
    return Explanation(_METHOD, found or wrong)


class _Search:
    def __init__(
        self, whole: ModuleCall, tensors: Sequence[Intermediate], tolerance: float
    ) -> None:
        recording, self._model = Recording(whole), whole.module
        self._steps, self._results = recording.steps, recording.results
        self._tensors, self._tolerance = tensors, tolerance
        numbers = sorted(recording.from_input | {*recording.results})
        self._eager = {n: output_arrays(recording.values[n])[0] for n in numbers}
        self._errors = [
            self._nearest(self._output(step), (tensor.values for tensor in tensors))
            for step in self._steps
        ]

    def missing_values(self, outputs: Arrays) -> dict[int, Blame]:
        """Where eager's values stop being found, by step. Errors that reach a result come first."""
        wrong = self._wrong_steps(outputs)
        matters, spreads = self._reaching(range(len(self._steps))), self._reaching(wrong)
        spoilt: set[int] = set()
        blames = {}
        for index in filter(matters.__contains__, wrong):
            step = self._steps[index]
            if spoilt.isdisjoint(step.reads):
                # It may have been fused with the next few, whose output is then the nearest.
                error = min(self._errors[index : index + _MOST_FUSED])
                error = error if error > self._tolerance else self._errors[index]
                blames[index] = step.blame(error, "the artifact has no such values")
            spoilt.update(step.writes)
        return {index: blame for index, blame in blames.items() if index in spreads} or blames

    def altered_modules(self, before: int | None) -> Iterator[Blame]:
        """Those whose last node, going by the artifact's names, gives values that eager never has.

        This finds an operator that was added, and an error that fades in the layers after it.
        """
        last_steps = {step.module: index for index, step in enumerate(self._steps)}
        for index in sorted(last_steps.values()):
            step = self._steps[index]
            if before is not None and index >= before:
                return
            # The model may have been exported inside a wrapper.
            own = [t for t in self._tensors if t.module == step.module]
            own = own or [t for t in self._tensors if (t.module or "").endswith(f".{step.module}")]
            want = self._output(step)
            alike = [t.values for t in own if t.values.dtype == want.dtype]
            if not alike or (got := alike[-1]).shape != want.shape:
                continue
            error = self._nearest(want, [got])
            if (
                error > self._tolerance
                and self._nearest(got, self._eager.values()) > self._tolerance
            ):
                yield step.blame(error, "the artifact changes its output")

    def wrong_results(self, outputs: Arrays) -> list[Blame]:
        makers = {number: step for step in self._steps for number in step.writes}
        blames = []
        for place, (number, got) in enumerate(zip(self._results, outputs, strict=False)):
            error = self._nearest(self._eager[number], [got])
            if error <= self._tolerance or number not in makers:
                continue
            blame = makers[number].blame(error, f"the artifact changes output {place} afterwards")
            for other_place, other in enumerate(self._results):
                if other in makers and self._nearest(self._eager[other], [got]) <= self._tolerance:
                    name = _around(blame.module, makers[other].module)
                    module = self._model.get_submodule(name)
                    problem = f"the artifact's output {place} is eager's output {other_place}"
                    blame = Blame(
                        name, type(module).__name__, source_of(module, None), error, None, problem
                    )
                    break
            blames.append(blame)
        return blames

    def _output(self, step: Step) -> Array:
        return self._eager[step.writes[0]]

    def _wrong_steps(self, outputs: Arrays) -> list[int]:
        results = dict(zip(self._results, outputs, strict=False))
        read_by_right: set[int] = set()
        wrong = []
        for index, step in reversed(list(enumerate(self._steps))):
            output = self._output(step).flatten()
            # A constant, such as a saturated gate, would match whatever its inputs were.
            tells = len(output) == 1 or (output != output[:1]).any()
            if not tells and step.writes[0] in results:
                self._errors[index] = self._nearest(output, [results[step.writes[0]]])
            if self._errors[index] > self._tolerance and read_by_right.isdisjoint(step.writes):
                wrong.append(index)
            elif tells:
                read_by_right.update(step.reads)
        return wrong[::-1]

    def _reaching(self, indices: Sequence[int]) -> set[int]:
        """Those of the steps that lead to a result by way of each other."""
        needed, found = set(self._results), set()
        for index in reversed(indices):
            if not needed.isdisjoint(self._steps[index].writes):
                needed.update(self._steps[index].reads)
                found.add(index)
        return found

    def _nearest(self, want: Array, tensors: Iterable[Array]) -> float:
        """How far the nearest tensor of its size is, as a share of its scale."""

        def distance(got: Array) -> float:
            with np.errstate(invalid="ignore"):
                largest = magnitudes(widened(want) - widened(got)).max(initial=0)
            return largest if np.array_equal(np.isfinite(want), np.isfinite(got)) else math.inf

        candidates = [tensor.reshape(want.shape) for tensor in tensors if tensor.size == want.size]
        if not candidates:
            return math.inf
        got = min(candidates, key=distance)
        parity = compare([want], [got], 10 * self._tolerance, rules=Rules(False, [{}]))
        return max(parity.max_rel_diff, distance(got) / (scale_of(want) or 1))


def _around(first: str, second: str) -> str:
    """The innermost module that holds both."""
    pairs = zip(first.split("."), second.split("."), strict=False)
    return ".".join(name for name, _ in itertools.takewhile(lambda p: p[0] == p[1], pairs))
