"""How far eager's answer to one input is arbitrary: through rounding, or the order of ties."""

import contextlib
import functools
import traceback
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import nn

from modelrace.models.adapter import as_tensors, output_arrays
from modelrace.models.probing.interception import Interceptor, dense_tensors
from modelrace.parity.channels import channel_maxima, magnitudes, scale_of, widened
from modelrace.parity.tensors import Leeway
from modelrace.runner.host import available_memory_bytes
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Array, Arrays
from modelrace.spec.calls import Call

_EPSILON = 2.0**-23
# Another runtime sums in another order, and a few runs are a small sample of the noise.
_MARGIN = 64
_RANDOM_ROUNDINGS = 3
_TIE = 1e-5
"""Values this close, as a share of their size, count as tied."""
_FLUSHED = 1e-35
_MASK_FILLER = 1e30
# Runtimes approximate these to an absolute error, however small the result.
_SQUASHES = {"sigmoid", "tanh", "erf"}
_GATES = {"gelu", "silu", "mish", "softplus"}
_EXACT = {"clone", "copy", "cat", "stack", "index", "gather", "index_select", "embedding", "where"}
_EXACT |= {"repeat", "flip", "roll", "constant_pad_nd", "unsafe_view", "masked_fill", "to_copy"}
_EXACT |= {"neg", "abs", "relu", "clamp", "round", "floor", "ceil", "trunc", "sign", "arange"}
_EXACT |= {"max", "min", "amax", "amin", "maximum", "minimum", "topk", "sort", "fill"}
_EXACT |= {"full", "ones", "ones_like", "full_like", "new_ones", "new_full", "scalar_tensor"}


class Perturbed:
    """Runs a model again in ways that are as right as eager's own. `build` makes a new copy."""

    def __init__(self, build: Callable[[], nn.Module], call: Call) -> None:
        self._build, self._call = build, call

    @functools.cached_property
    def model(self) -> nn.Module:
        return self._build()

    def leeway(self, inputs: Arrays, expected: Arrays) -> list[Leeway] | None:
        """None if rounding alone changes an output's shape, or where it isn't finite."""
        ties = _RotatedTies(1)
        reordered = self._answers(inputs, [ties])
        reordered += self._answers(inputs, [_RotatedTies(-1)] if ties.found else [])
        rounded = self._answers(inputs, [*map(_RandomRounding, range(_RANDOM_ROUNDINGS))])
        precise = self._in_float64(inputs)
        rounded += [precise] if precise else []
        if not all(_same_form(answer, expected) for answer in (*rounded, *reordered)):
            return None
        return [
            _leeway_of(
                want,
                [answer[index] for answer in rounded],
                precise[index] if precise else None,
                [answer[index] for answer in reordered] if ties.found else [],
            )
            for index, want in enumerate(expected)
        ]

    def _answers(self, inputs: Arrays, modes: list[Any]) -> list[Arrays]:
        """A run that fails gives no leeway."""
        model, answers = self.model, []
        for mode in modes:
            try:
                answers.append(self._run(model, inputs, mode))
            except Exception:
                traceback.print_exc()
        return answers

    @functools.cached_property
    def _doubled(self) -> nn.Module | None:
        weight_bytes = sum(p.numel() * p.element_size() for p in self.model.parameters())
        return self._build().double() if 8 * weight_bytes < available_memory_bytes() else None

    def _in_float64(self, inputs: Arrays) -> Arrays | None:
        """None where it doesn't fit in memory, or the model insists on float32."""
        wide = [array.astype(np.float64) if array.dtype.kind == "f" else array for array in inputs]
        try:
            model = self._doubled
            return None if model is None else self._run(model, wide, _default_float64())
        except Exception:
            traceback.print_exc(limit=0)
            self._doubled = None
            return None

    def _run(self, model: nn.Module, inputs: Arrays, mode: Any) -> Arrays:
        report("verify: measuring what rounding costs", 0, None)
        tensors = as_tensors(inputs)
        with torch.no_grad(), mode:
            result = self._call.run(model, tensors)
        return output_arrays(result)


@contextlib.contextmanager
def _default_float64() -> Iterator[None]:
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


def _same_form(answer: Arrays, expected: Arrays) -> bool:
    return len(answer) == len(expected) and all(
        a.shape == b.shape and np.array_equal(np.isfinite(a), np.isfinite(b))
        for a, b in zip(answer, expected, strict=True)
    )


def _leeway_of(want: Array, rounded: Arrays, precise: Array | None, reordered: Arrays) -> Leeway:
    def moved(answers: Arrays) -> Array:
        with np.errstate(invalid="ignore"):
            each = (magnitudes(widened(answer) - widened(want)) for answer in answers)
            return functools.reduce(np.maximum, each, np.zeros(want.shape))

    noise, size = channel_maxima(moved(rounded)), channel_maxima(magnitudes(want))
    # A channel of exact zeros has no scale of its own.
    least = np.where(size == 0, _EPSILON * scale_of(want), 0) + _FLUSHED
    only_noise = np.zeros(want.shape, bool)
    if precise is not None:
        only_noise = channel_maxima(magnitudes(precise)) < noise / _MARGIN
    rounding = _MARGIN * noise + (least if want.dtype.kind in "fc" else 0)
    return Leeway(np.asarray(rounding), np.asarray(only_noise), np.asarray(moved(reordered) > 0))


class _RandomRounding(Interceptor):
    """Moves each computed float by up to its last bit, as Monte Carlo arithmetic does."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._generator = torch.Generator().manual_seed(seed)

    def run(self, name: str, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = func(*args, **kwargs)
        for out in () if func.is_view or name in _EXACT else dense_tensors(result):
            if out.dtype != torch.float32 or 0 in out.stride():
                continue
            noise = (torch.rand(out.shape, generator=self._generator) * 2 - 1) * _EPSILON
            size = out.abs()
            if name in _SQUASHES | _GATES:
                size = size.clamp(min=1).where(out != 0, 0)
            moved = (out + noise * size).copysign(out)
            moved = moved.clamp(-1, 1) if name in (*_SQUASHES, "softmax", "sin", "cos") else moved
            out.copy_(moved.where(size < _MASK_FILLER, out))
        return result


class _RotatedTies(Interceptor):
    """Gives each of some tied values the index of the next, or of the one before."""

    def __init__(self, step: int) -> None:
        super().__init__()
        self._step, self.found = step, False

    def run(self, name: str, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = func(*args, **kwargs)
        ranks = name in ("topk", "sort", "max", "min") and isinstance(result, tuple)
        if not (ranks or name in ("argmax", "argmin")) or args[0].numel() < 2:
            return result
        names = (argument.name for argument in func._schema.arguments)
        given = dict(zip(names, args, strict=False)) | kwargs
        values, axis = args[0], given.get("dim", -1 if ranks else None)
        values, axis = (values.flatten(), 0) if axis is None else (values, axis)
        indices = result[1] if ranks else result
        kept = indices if indices.ndim == values.ndim else indices.unsqueeze(axis)
        rotated = self._next_tied(values.movedim(axis, -1)).movedim(-1, axis).gather(axis, kept)
        rotated = rotated.reshape(indices.shape)
        self.found |= not torch.equal(rotated, indices)
        return (result[0], rotated) if ranks else rotated

    def _next_tied(self, values: torch.Tensor) -> torch.Tensor:
        """For each index along the last axis, the next one in its group of tied values."""
        ordered, order = values.double().sort(dim=-1, stable=True)
        gap = torch.zeros(())
        if values.is_floating_point():
            gap = _TIE * torch.minimum(ordered[..., 1:].abs(), ordered[..., :-1].abs()).nan_to_num(
                0, 0
            )
        apart = (ordered[..., 1:] != ordered[..., :-1]) & ~(ordered.diff() <= gap)
        edge, places = (
            torch.ones_like(order[..., :1], dtype=torch.bool),
            torch.arange(order.shape[-1]),
        )
        first = (places * torch.cat([edge, apart], -1)).cummax(-1).values
        ends = torch.where(torch.cat([apart, edge], -1), places, len(places))
        count = ends.flip(-1).cummin(-1).values.flip(-1) - first + 1
        following = order.gather(-1, first + (places - first + self._step) % count)
        return torch.empty_like(order).scatter(-1, order, following)
