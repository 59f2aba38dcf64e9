"""Edge cases: what production's inputs hold, and noise doesn't. Each is one change to an input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from modelrace.models.probing.usage import Risk, Role, Use
from modelrace.parity.channels import scale_of
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.input_shapes import Bounds

ZEROS, PADDING, CONSTANTS = "zeros", "padding", "constants and ties"
EXTREMES, INTEGERS, OPERATORS = "tiny and huge values", "integer limits", "operators' edges"

_MAGNITUDES = (1e-8, 1e-4, 1e3, 1e5)
_UNIX_TIME_MS = 1_800_000_000_000
# Further float inputs, such as the layers of a cache, are changed together.
_CHANGED_ALONE = 4
_MOST_THRESHOLDS = 8
_SMALL = 100

_Change = tuple[str, str, Array]
"""Its kind, its description with {} for the input's name, and the new values."""


@dataclass(frozen=True)
class Edge:
    kind: str
    name: str
    inputs: Arrays


@dataclass(frozen=True)
class Input:
    name: str
    values: Array
    """An ordinary example."""
    use: Use
    bounds: Bounds | None
    """As the user stated them."""

    @property
    def may_set_a_size(self) -> bool:
        """If so it is kept small, unless its range was stated."""
        return not self.bounds and self.use.role == Role.NUMBER and Risk.SIZE in self.use.risks


def is_within(array: Array, bounds: Bounds | None) -> bool:
    if bounds is None or not array.size:
        return True
    low, high = np.array(bounds, array.dtype)
    return bool(low <= array.min() and array.max() <= high)


class Edges:
    """`tokenised` inputs hold no numbers but those that a tokenizer makes."""

    def __init__(self, inputs: Sequence[Input], tokenised: bool) -> None:
        self._inputs, self._tokenised = inputs, tokenised
        self.left_out: dict[str, dict[str, None]] = {}
        """By input, the kinds of edge case that its stated range rules out."""

    def __iter__(self) -> Iterator[Edge]:
        used = {i: each for i, each in enumerate(self._inputs) if each.values.size}
        floats = [i for i, each in used.items() if _is_float(each)]
        yield from self._padded(used)
        for index, each in used.items():
            if index not in floats[_CHANGED_ALONE:]:
                generator = np.random.default_rng(index)
                for kind, words, values in self._changes(each, generator):
                    yield from self._edge(kind, {index: (words, values)})
        if floats[1:]:
            together = zip(*(_whole_tensor(used[index].values) for index in floats), strict=True)
            for number, changes in enumerate(together):
                if not number or floats[_CHANGED_ALONE:]:
                    by_input = {i: change[1:] for i, change in zip(floats, changes, strict=True)}
                    yield from self._edge(changes[0][0], by_input)
            first, second = (used[index] for index in floats[:2])
            if first.values.shape == second.values.shape:
                equal = (f"{{}} equal to {_literal(first.name)}", first.values)
                yield from self._edge(CONSTANTS, {floats[1]: equal})

    def _changes(self, given: Input, generator: np.random.Generator) -> Iterator[_Change]:
        values, use = given.values, given.use
        if _is_float(given):
            yield from _whole_tensor(values)
            yield from _zeroed_parts(values)
            yield from _operator_edges(values, use, generator)
        elif use.role == Role.INDEX:
            yield from _indices(values, use, generator)
        elif use.role == Role.LENGTH:
            for length in (0, 1, use.highest):
                yield PADDING, f"{{}} all {length}", np.full(values.shape, length)
        elif use.role == Role.NUMBER and values.dtype.kind in "iu" and not self._tokenised:
            yield from _integers(values, use, generator)
        if given.bounds:
            ends = np.array(given.bounds, values.dtype)
            yield CONSTANTS, "{} all at the start of its range", np.full(values.shape, ends[0])
            yield CONSTANTS, "{} all at the end of its range", np.full(values.shape, ends[1])
            yield EXTREMES, "{} at both ends of its range", generator.choice(ends, values.shape)

    def _padded(self, used: dict[int, Input]) -> Iterator[Edge]:
        """Masks, and the ids that go with them. A mask's 1 may mean seen or hidden."""
        masks = {i: e for i, e in used.items() if e.use.role == Role.MASK and e.values.ndim}
        ids = {i: e for i, e in used.items() if e.use.role == Role.INDEX and e.values.ndim > 1}
        for number in range(_PATTERNS):
            changes = {}
            for index, each in {**masks, **dict([*ids.items()][:1])}.items():
                part, words = _pattern(each.values.shape, number)
                blank, rest = (0, 1) if index in masks else (each.use.padding, each.values)
                if words or index in masks:
                    words = f"{words} all {blank}" if words else "{} all 1"
                    changes[index] = words, np.where(part, blank, rest)
            yield from self._edge(PADDING, changes)

    def _edge(self, kind: str, changes: dict[int, tuple[str, Array]]) -> Iterator[Edge]:
        inputs, words = [each.values for each in self._inputs], []
        for index, (description, values) in changes.items():
            given = self._inputs[index]
            dtype = given.values.dtype
            if dtype.kind in "iu" and not _fits(values, dtype):
                continue
            values = np.array(values, dtype, order="C")
            if given.may_set_a_size and scale_of(values) > max(_SMALL, scale_of(given.values)):
                continue
            if is_within(values, given.bounds):
                inputs[index] = values
                words.append(description.format(given.name))
            else:
                self.left_out.setdefault(given.name, {})[kind] = None
        if words:
            more = f" and {len(words) - 2} more inputs likewise" if words[2:] else ""
            yield Edge(kind, " and ".join(words[:2]) + more, inputs)


_PATTERNS = 9
_SHORT = 4


def _pattern(shape: tuple[int, ...], number: int) -> tuple[Array, str]:
    """Left, right and full padding, short lengths, lengths of one, and none."""
    length, part = shape[-1], np.zeros(shape, bool)
    third = max(1, length // 3)
    spans = [(0, third), (length - third, length), (1, length), (0, length - 1), (0, 1)]
    # After a short text, a sliding window of attention may see nothing but padding.
    spans += [(_SHORT, length), (0, length - _SHORT)] if length > 3 * _SHORT else spans[:2]
    if number < len(spans):
        start, stop = spans[number]
        part[..., start:stop] = True
        return part, _sliced(len(shape) - 1, start, stop, length) if start < stop else ""
    if number == len(spans):
        part[0 if shape[1:] else ...] = True
        return part, "{}[0]" if shape[1:] and shape[0] > 1 else "{}"
    return part, ""


def _is_float(given: Input) -> bool:
    return given.values.dtype.kind == "f" and given.use.role != Role.MASK


def _whole_tensor(values: Array) -> Iterator[_Change]:
    unit = np.nan_to_num(values, posinf=0, neginf=0).astype(np.float64)
    unit = unit / (np.abs(unit).max() or 1)
    yield ZEROS, "{} all zeros", np.zeros_like(values)
    yield CONSTANTS, "{} all ones", np.ones_like(values)
    yield CONSTANTS, "{} with many ties", np.round(unit * 3) + 0.0
    for largest in _MAGNITUDES:
        yield EXTREMES, f"{{}} scaled to a largest value of {largest:g}", unit * largest


def _zeroed_parts(values: Array) -> Iterator[_Change]:
    """Silent frames, missing features, dead channels, and padding on either side."""
    for axis, length in enumerate(values.shape):
        third, one = max(1, length // 3), min(2, length - 1)
        spans = [(one, one + 1), (0, third), (length - third, length), (1, length)]
        if values.ndim > 3 and length > 4:  # an image has one border on each axis, as a letterbox
            spans = [spans[0] if axis < 2 else spans[1 + axis % 2]]
        elif values.ndim > 3 or (axis == 0 and values.ndim == 2):
            spans = spans[:1]
        elif axis == 2:
            spans = spans[:3]
        for start, stop in spans if length > 1 else ():
            changed = values.copy()
            changed[(slice(None),) * axis + (slice(start, stop),)] = 0
            kind = ZEROS if (start, stop) == spans[0] and stop == start + 1 else PADDING
            yield kind, f"{_sliced(axis, start, stop, length)} all zeros", changed


def _operator_edges(values: Array, use: Use, generator: np.random.Generator) -> Iterator[_Change]:
    shape = values.shape
    if Risk.POLE in use.risks:
        yield OPERATORS, "{} made of 0 and 1", generator.integers(0, 2, shape)
    if use.risks & {Risk.POLE, Risk.ANGLE}:
        yield OPERATORS, "{} made of -1, 0 and 1", generator.integers(-1, 2, shape)
    if Risk.ANGLE in use.risks:
        yield OPERATORS, "{} made of -1 and 0", generator.integers(-1, 1, shape)
    if Risk.STEP in use.risks:
        yield (
            OPERATORS,
            "{} in halves from -4 to 4",
            _cycled(np.arange(-8, 9) / 2, shape, generator),
        )
    yield from _thresholds(use, shape, generator)


def _thresholds(use: Use, shape: tuple[int, ...], rng: np.random.Generator) -> Iterator[_Change]:
    constants = sorted(c for c in use.thresholds if 0 < abs(c) < 1e18)[:_MOST_THRESHOLDS]
    listed = ", ".join(f"{constant:g}" for constant in constants)
    if constants:
        yield OPERATORS, f"{{}} at {listed}", _cycled(np.array(constants), shape, rng)
        around = np.outer(constants, (2, -1, -2, 3)).ravel()
        yield OPERATORS, f"{{}} at multiples of {listed}", _cycled(around, shape, rng)


def _indices(values: Array, use: Use, generator: np.random.Generator) -> Iterator[_Change]:
    shape, last = values.shape, use.highest
    yield CONSTANTS, "{} all 0", np.zeros(shape, np.int64)
    yield INTEGERS, f"{{}} all {last}, the last index", np.full(shape, last)
    yield INTEGERS, "{} negative", generator.integers(-last - 1, 0, shape)


def _integers(values: Array, use: Use, generator: np.random.Generator) -> Iterator[_Change]:
    shape = values.shape
    yield ZEROS, "{} all 0", np.zeros(shape, np.int64)
    yield INTEGERS, "{} from 1 to 100", generator.integers(1, 101, shape)
    yield INTEGERS, "{} negative", generator.integers(-100, 0, shape)
    if values.dtype == np.uint8:
        yield CONSTANTS, "{} all 255", np.full(shape, 255)
    yield INTEGERS, "{} beyond 16 bits", generator.integers(2**16, 2**20, shape)
    # float32 holds no odd number that large.
    yield INTEGERS, "{} beyond 24 bits", generator.integers(2**24, 2**31 - 1, shape) | 1
    later = generator.integers(0, 10**10, shape)
    yield INTEGERS, "{} beyond 32 bits", _UNIX_TIME_MS + later
    yield from _thresholds(use, shape, generator)
    # The last millisecond of an hour and the first of the next are one number in float32.
    steps = sorted(int(c) for c in use.thresholds if 2 <= c < 2**31 and c == int(c))
    for step in steps[:_MOST_THRESHOLDS]:
        multiple = (_UNIX_TIME_MS + int(generator.integers(10**10))) // step * step
        for number, words in ((multiple - 1, "just below"), (multiple, "at")):
            yield INTEGERS, f"{{}} {words} a large multiple of {step}", np.full(shape, number)


def _cycled(choices: Array, shape: tuple[int, ...], generator: np.random.Generator) -> Array:
    """Every choice that there is room for, in random places."""
    size = int(np.prod(shape))
    return generator.permutation(np.resize(generator.permutation(choices), size)).reshape(shape)


def _sliced(axis: int, start: int, stop: int, length: int) -> str:
    span = f"{start or ''}:{stop if stop < length else ''}" if stop > start + 1 else str(start)
    return f"{{}}[{':, ' * axis}{span}]"


def _fits(values: Array, dtype: np.dtype) -> bool:
    return np.iinfo(dtype).min <= int(values.min()) and int(values.max()) <= np.iinfo(dtype).max


def _literal(name: str) -> str:
    return name.replace("{", "{{").replace("}", "}}")
