"""Dynamic axes: probes of several sizes along them."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn

from modelrace.errors import BadInput
from modelrace.models.adapter import as_tensors, output_arrays
from modelrace.models.axis_finding import AxisFinder, size_of
from modelrace.models.examples import Examples
from modelrace.models.probes import Probe
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Arrays
from modelrace.spec.cases import Case
from modelrace.spec.snapshot import EXAMPLE, RESIZED, TIMED, Axis, Behaviour
from modelrace.usercode.importing import blame


def open_axes(
    model: nn.Module, case: Case, examples: Examples, probes: list[Probe], behaviour: Behaviour
) -> tuple[list[Probe], Behaviour]:
    """The probes with one at each bound and one between, and an example that freezes nothing."""
    sizer = _Sizer(model, case, examples, probes, behaviour)
    axes = AxisFinder(case, behaviour.inputs, sizer.takes).find()
    between = {axis: _between(axis) for axis in axes}
    corners = [{axis: axis.low for axis in axes}, between, *({axis: axis.high} for axis in axes)]
    corners += [{axis: axis.high for axis in axes}] if axes[1:] else []
    resized = [sizer.probe(sizes) for sizes in corners]
    # An exporter takes a size of 1 for a constant.
    sizes = {axis: size_of(axis, behaviour.inputs) for axis in axes}
    example = sizer.probe({a: n + a.step * (n == 1) for a, n in sizes.items()}, EXAMPLE)
    return with_axes(probes, behaviour, axes, example, resized)


def _between(axis: Axis) -> int:
    """Odd where it may be, and for a width unlike the height's."""
    steps = (axis.high - axis.low) // axis.step
    if axis.step == 1 and axis.name != "width":
        return min(axis.high, (axis.low + axis.high) // 2 | 1)
    size = axis.low + steps // (3 if axis.name == "width" else 2) * axis.step
    return min(axis.high, size | 1) if axis.step == 1 else size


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

    def takes(self, sizes: Mapping[Axis, int]) -> bool:
        try:
            self.probe(sizes)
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
        for axis, size in sorted(sizes.items(), key=lambda pair: pair[0].name != "batch"):
            for index, dimension in axis.places:
                whole = arrays[index]
                if axis.name == "batch":
                    whole = np.concatenate([inputs[index] for inputs in sources], dimension)
                taken = whole.take(np.arange(size), dimension, mode="wrap")
                arrays[index] = np.ascontiguousarray(taken)
        return arrays
