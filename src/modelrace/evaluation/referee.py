"""A second look at an answer that differs from eager's, with the model at hand."""

import dataclasses
import functools
from collections.abc import Sequence

from modelrace.kinds import registry as kinds
from modelrace.parity.tensors import Leeway
from modelrace.spec.arrays import Arrays
from modelrace.spec.input_shapes import InputShape
from modelrace.spec.snapshot import TIMED, Snapshot


class Referee:
    """It builds the model only when asked, since most answers never need it."""

    def __init__(self, snapshot: Snapshot) -> None:
        from modelrace.models.probing.leeway import Perturbed

        self._snapshot, self._kind = snapshot, kinds.get(snapshot.kind)
        build = functools.partial(self._kind.restore, snapshot)
        self._perturbed = Perturbed(build, snapshot.behaviour.call)

    def leeway(self, inputs: Arrays, expected: Arrays) -> list[Leeway] | None:
        return self._perturbed.leeway(inputs, expected) if self._kind.compares_tensors else []

    def leeway_on(self, probe: int) -> list[Leeway] | None:
        return self.leeway(self._snapshot.inputs(probe), self._snapshot.expected(probe))

    def narrowed(self, shapes: Sequence[InputShape], failing: Arrays) -> list[InputShape] | None:
        """The shapes, with the widest range on one of them that leaves out the failing input."""
        from modelrace.models.examples import shape_indices
        from modelrace.models.probing.ranges import widest_without
        from modelrace.models.probing.usage import learn_uses

        call, usual = self._snapshot.behaviour.call, self._snapshot.inputs(TIMED)
        uses = learn_uses(self._perturbed.model, call, usual)
        stated = shape_indices(shapes, call)
        current = [None if index is None else shapes[index].values for index in stated]
        found = widest_without(failing, usual, uses, current)
        if found is None or (changed := stated[found[0]]) is None:
            return None
        narrow = dataclasses.replace(shapes[changed], values=found[1])
        return [narrow if index == changed else shape for index, shape in enumerate(shapes)]
