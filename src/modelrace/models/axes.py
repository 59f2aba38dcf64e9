"""Dynamic axes: where they are in a model's inputs, and probes of several sizes along them."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn

from modelrace.errors import BadInput
from modelrace.models.adapter import as_tensors, output_arrays
from modelrace.models.examples import Examples
from modelrace.models.probes import Probe
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Arrays
from modelrace.spec.cases import Case, Range
from modelrace.spec.snapshot import EXAMPLE, RESIZED, TIMED, Axis, Behaviour
from modelrace.usercode.importing import blame

LARGEST_BATCH = 8
_SHORTEST = (2, 4, 8, 16, 32)


def open_axes(
    model: nn.Module, case: Case, examples: Examples, probes: list[Probe], behaviour: Behaviour
) -> tuple[list[Probe], Behaviour]:
    """The probes with one at each bound and one between, and an example that freezes nothing."""
    sizer = _Sizer(model, case, examples, probes, behaviour)
    axes = [sizer.find(wanted) for wanted in case.dynamic]
    between = {axis: min(axis.high, (axis.low + axis.high) // 2 | 1) for axis in axes}
    corners = [{axis: axis.low for axis in axes}, between, *({axis: axis.high} for axis in axes)]
    corners += [{axis: axis.high for axis in axes}] if axes[1:] else []
    resized = [sizer.probe(sizes) for sizes in corners]
    # An exporter takes a size of 1 for a constant.
    example = sizer.probe({a: max(2, sizer.size_of(a)) for a in axes}, EXAMPLE)
    return with_axes(probes, behaviour, axes, example, resized)


def with_axes(
    probes: list[Probe],
    behaviour: Behaviour,
    axes: Sequence[Axis],
    example: Probe,
    resized: Sequence[Probe],
) -> tuple[list[Probe], Behaviour]:
    """With another example to export from, and the probes of other sizes after the rest."""
    probes = [example, *probes[1:], *resized]
    return probes, dataclasses.replace(
        behaviour,
        probes=tuple(probe.name for probe in probes),
        probe_kinds=(*behaviour.probe_kinds, *[RESIZED] * len(resized)),
        axes=tuple(axes),
        resized=tuple(range(len(probes) - len(resized), len(probes))),
    )


class _Sizer:
    def __init__(
        self,
        model: nn.Module,
        case: Case,
        examples: Examples,
        probes: Sequence[Probe],
        behaviour: Behaviour,
    ) -> None:
        self._model, self._case, self._examples = model, case, examples
        self._probes, self._behaviour = probes, behaviour
        self._shapes = [spec.shape for spec in behaviour.inputs]

    def size_of(self, axis: Axis) -> int:
        index, dimension = axis.places[0]
        return self._shapes[index][dimension]

    def find(self, wanted: Range) -> Axis:
        axis = self._batch() if wanted.name == "batch" else self._sequence()
        if wanted.bounds:
            axis = dataclasses.replace(axis, low=wanted.bounds[0], high=wanted.bounds[1])
        if not axis.low <= self.size_of(axis) <= axis.high:
            raise BadInput(
                f"The race has a {axis.name} of {self.size_of(axis)}, outside --dynamic {axis}."
            )
        return axis

    def probe(self, sizes: Mapping[Axis, int], first: int = TIMED) -> Probe:
        name = ", ".join(f"{axis.name} {size}" for axis, size in sizes.items())
        report("prepare: other sizes", 0, None)
        inputs, case = self._resized(sizes, first), self._case
        try:
            with torch.no_grad():
                result = self._behaviour.call.run(self._model, as_tensors(inputs))
        except Exception as error:
            raise BadInput(
                f"{case.name} fails at {name}: {blame(error, case.target.file)}. Give --dynamic "
                "a range that it takes, as in batch=1..4."
            ) from error
        return Probe(name, inputs, output_arrays(result))

    def _batch(self) -> Axis:
        size = self._behaviour.batch_size
        places = tuple((i, 0) for i, shape in enumerate(self._shapes) if shape[:1] == (size,))
        if not places:
            raise BadInput(f"The inputs of {self._case.name} have no batch axis.")
        return Axis("batch", 1, max(LARGEST_BATCH, size), places)

    def _sequence(self) -> Axis:
        """The second or third axis: whichever the model takes in another length."""
        first = next((shape for shape in self._shapes if len(shape) in (2, 3)), ())
        for dimension, size in list(enumerate(first))[1:]:
            places = [
                (i, dimension) for i, s in enumerate(self._shapes) if s[dimension:][:1] == (size,)
            ]
            axis = Axis("sequence", size, size, tuple(places))
            low = next((n for n in _SHORTEST if n < size and self._takes(axis, n)), size)
            high = 2 * size if self._takes(axis, 2 * size) else size
            if low < high:
                return dataclasses.replace(axis, low=low, high=high)
        raise BadInput(
            f"{self._case.name} has no sequence axis: no input of two or three "
            "dimensions can change its length."
        )

    def _takes(self, axis: Axis, size: int) -> bool:
        try:
            self.probe({axis: size})
        except BadInput:
            return False
        return True

    def _resized(self, sizes: Mapping[Axis, int], first: int) -> Arrays:
        """From several probes, so that the rows of a batch differ."""
        sources = [self._probes[i].inputs for i in dict.fromkeys([first, *self._behaviour.typical])]
        if self._examples.padded:
            # Cutting a padded text could leave it with no token to attend to.
            generator = np.random.default_rng([first, *sizes.values()])
            sources = [self._examples.draw(generator, True) for _ in range(3)]
        elif len(sources) == 1:
            sources += [self._probes[EXAMPLE].inputs]
        arrays = list(sources[0])
        for axis, size in sorted(sizes.items(), key=lambda pair: pair[0].name):
            for index, dimension in axis.places:
                whole = arrays[index]
                if axis.name == "batch":
                    whole = np.concatenate([inputs[index] for inputs in sources])
                taken = whole.take(np.arange(size), dimension, mode="wrap")
                arrays[index] = np.ascontiguousarray(taken)
        return arrays
