"""Dynamic axes: where they are in a model's inputs, and the sizes that it takes along them."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence

from modelrace.errors import BadInput, unknown_name
from modelrace.spec.cases import Case, Range
from modelrace.spec.snapshot import Axis, TensorSpec

_LARGEST_BATCH = 8
_SHORTEST = (2, 4, 8, 16, 32)
_STEPS = (1, 2, 4, 8, 16, 32, 64)
_SMALL_IMAGE = 128
_MOST_CHANNELS = 4
_MOST_TRIED = 32


def size_of(axis: Axis, inputs: Sequence[TensorSpec]) -> int:
    index, dimension = axis.places[0]
    return inputs[index].shape[dimension]


def batch_bounds(case: Case, batch: int) -> tuple[int, int]:
    """For a kind that opens the batch itself."""
    asked = next((each.bounds for each in case.dynamic if each.name == "batch"), None)
    low, high = asked or (1, max(_LARGEST_BATCH, batch))
    if not low <= batch <= high:
        raise BadInput(f"The race has a batch of {batch}, outside --dynamic batch={low}..{high}.")
    return low, high


class AxisFinder:
    def __init__(
        self, case: Case, inputs: Sequence[TensorSpec], takes: Callable[[Mapping[Axis, int]], bool]
    ) -> None:
        """`takes` says whether the model runs with these sizes."""
        self._case, self._inputs, self._takes = case, inputs, takes
        self._shapes = [spec.shape for spec in inputs]

    def find(self) -> list[Axis]:
        stated = {each.name: each.bounds for each in self._case.dynamic}
        named = [self._named(each) for each in self._case.dynamic if ":" in each.name]
        finders: dict[str, Callable[[], Axis]] = {
            "batch": lambda: self._batch(named),
            "sequence": self._sequence,
            "height": lambda: self._side("height"),
            "width": lambda: self._side("width"),
        }
        axes = [finders[name]() for name in stated if name in finders]
        for axis, own in itertools.product(axes, list(named)):
            if own.places[0] in axis.places:
                stated[axis.name] = stated[axis.name] or stated[own.name]
                named.remove(own)
        found = []
        for group in self._tied([*axes, *named]) if named else ([axis] for axis in axes):
            places = tuple(place for axis in group for place in axis.places)
            axis = dataclasses.replace(group[0], places=places)
            bounds = next(filter(None, (stated[each.name] for each in group)), None)
            axis = self._with_range(axis, bounds is None) if ":" in axis.name else axis
            found.append(self._within(axis, bounds))
        return found

    def _size(self, axis: Axis) -> int:
        return size_of(axis, self._inputs)

    def _within(self, axis: Axis, bounds: tuple[int, int] | None) -> Axis:
        size = self._size(axis)
        axis = dataclasses.replace(axis, low=bounds[0], high=bounds[1]) if bounds else axis
        if not axis.low <= size <= axis.high:
            raise BadInput(f"The race has a {axis.name} of {size}, outside --dynamic {axis}.")
        low, high = (
            axis.low + (size - axis.low) % axis.step,
            axis.high - (axis.high - size) % axis.step,
        )
        if low == high:
            raise BadInput(f"--dynamic {axis} holds no other size that {self._case.name} takes.")
        return dataclasses.replace(axis, low=low, high=high)

    def _named(self, wanted: Range) -> Axis:
        name, _, number = wanted.name.rpartition(":")
        names = [spec.name for spec in self._inputs]
        if name not in names and not (name.isdecimal() and int(name) < len(names)):
            raise unknown_name("input for --dynamic:", name, names)
        index = names.index(name) if name in names else int(name)
        shape = self._shapes[index]
        if not -len(shape) <= int(number) < len(shape):
            raise BadInput(f"--dynamic {wanted.name}: {names[index]} has the shape {shape}.")
        size = shape[int(number)]
        return Axis(wanted.name, size, size, ((index, int(number) % len(shape)),))

    def _tied(self, axes: list[Axis]) -> list[list[Axis]]:
        """Axes of one size are one axis if the model needs them equal, as x's batch and h's."""
        groups = []
        for size in dict.fromkeys(map(self._size, axes)):
            alike = [axis for axis in axes if self._size(axis) == size]
            # Not against a size of 1, which would be broadcast.
            both = dict.fromkeys(alike, 2 * size)
            free = [a for a in alike if not alike[1:] or self._takes(both | {a: 3 * size})]
            groups += [[axis] for axis in free] + [[axis for axis in alike if axis not in free]]
        return [group for group in groups if group]

    def _batch(self, named: Sequence[Axis]) -> Axis:
        """The first axis of each input, unless the model takes another, as an RNN's state has."""
        size = next((shape[0] for shape in self._shapes if shape), 1)
        elsewhere = {axis.places[0][0] for axis in named if self._size(axis) == size}
        usual = tuple((i, 0) for i, shape in enumerate(self._shapes) if shape[:1] == (size,))
        if not usual:
            raise BadInput(f"The inputs of {self._case.name} have no batch axis.")
        axis = Axis("batch", 1, max(_LARGEST_BATCH, size), usual)
        if self._takes({axis: size + 1}):
            return axis
        choices = [
            [(index, d) for d, length in enumerate(shape) if length == size]
            for index, shape in enumerate(self._shapes)
        ]
        tried = itertools.islice(itertools.product(*filter(None, choices)), _MOST_TRIED)
        others = (dataclasses.replace(axis, places=places) for places in tried)
        rest = tuple(place for place in usual if place[0] not in elsewhere) or usual
        taken = (other for other in others if self._takes({other: size + 1}))
        return next(taken, dataclasses.replace(axis, places=rest))

    def _sequence(self) -> Axis:
        """The second or third axis: whichever the model takes in another length."""
        first = next((shape for shape in self._shapes if len(shape) in (2, 3)), ())
        for dimension, size in list(enumerate(first))[1:]:
            places = [
                (i, dimension) for i, s in enumerate(self._shapes) if s[dimension:][:1] == (size,)
            ]
            for own in dict.fromkeys([tuple(places), tuple(places[:1])]):
                axis = Axis("sequence", size, size, own)
                low = next((n for n in _SHORTEST if n < size and self._takes({axis: n})), size)
                high = 2 * size if self._takes({axis: 2 * size}) else size
                if low < high:
                    return dataclasses.replace(axis, low=low, high=high)
        raise BadInput(
            f"{self._case.name} has no sequence axis: no input of two or three "
            "dimensions can change its length."
        )

    def _side(self, name: str) -> Axis:
        """Of the first image, and of every input that is as high and as wide."""
        sides = {}
        for index, shape in enumerate(self._shapes):
            channels_last = len(shape) == 4 and shape[3] <= _MOST_CHANNELS < shape[1]
            if len(shape) >= 3:
                sides[index] = (top := len(shape) - 2 - channels_last), shape[top : top + 2]
        if not sides:
            raise BadInput(f"No input of {self._case.name} has a {name}: none is an image.")
        image = sides[max(sides, key=lambda index: len(self._shapes[index]))][1]
        is_width = name == "width"
        places = tuple((i, top + is_width) for i, (top, own) in sides.items() if own == image)
        is_open = not any(each.bounds for each in self._case.dynamic if each.name == name)
        return self._with_range(Axis(name, 0, 0, places), is_open)

    def _with_range(self, axis: Axis, finds_bounds: bool) -> Axis:
        """A U-Net takes only multiples of its stride."""
        size = self._size(axis)
        ways = ((step, sign) for sign in (1, -1) for step in _STEPS if size + sign * step > 0)
        step = next((step for step, sign in ways if self._takes({axis: size + sign * step})), None)
        if step is None:
            raise BadInput(
                f"{self._case.name} takes no other size than {size} for --dynamic {axis.name}. "
                "If another input must change with it, name that too, as in x:0,h:1."
            )
        is_side = axis.name in ("height", "width")
        smaller = (size // 4, size // 2) if is_side else (1, *_SHORTEST)
        larger = (4 * size, 2 * size)[size > _SMALL_IMAGE or not is_side :]
        larger = larger if is_side else (max(_LARGEST_BATCH, 2 * size), *larger)

        def first_taken(sizes: Sequence[int]) -> int:
            allowed = (n + (size - n) % step for n in sizes if finds_bounds and n > 0)
            return next((n for n in allowed if self._takes({axis: n})), size)

        low, high = first_taken([n for n in smaller if n < size]), first_taken(larger)
        return dataclasses.replace(axis, low=low, high=high, step=step)
