"""The inputs that parity is proved on, and what eager answers to them."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from modelrace.errors import BadInput
from modelrace.models.adapter import as_tensors, dtype_name, named_outputs, output_arrays
from modelrace.models.examples import Examples, shuffled
from modelrace.models.probing.edges import INTEGERS, Edges, Input
from modelrace.models.probing.likeness import RealTraits
from modelrace.models.sources.factory import seed_everything
from modelrace.parity.channels import scale_of
from modelrace.runner.protocol import report
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import MOST_YIELDED, Call
from modelrace.spec.cases import Case
from modelrace.spec.input_shapes import spell_bounds
from modelrace.spec.proof import EdgeTrial
from modelrace.spec.snapshot import EXAMPLE, NOISE, REAL, TIMED, VARIED, Behaviour, TensorSpec
from modelrace.spec.targets import callable_in
from modelrace.usercode.importing import blame

_Change = Callable[[NDArray[Any]], NDArray[Any]]

# Each starts from its own draw of standard normal noise.
_KINDS: dict[str, _Change] = {
    "example": lambda noise: noise,
    "normal": lambda noise: noise,
    "positive": np.abs,
    "negative": lambda noise: -np.abs(noise),
    "large": lambda noise: noise * 10,
    "small": lambda noise: noise / 100,
}
# Near enough to a real input for a detector to still find something in them.
_VARIATIONS: dict[str, _Change] = {
    "dimmed": lambda real: real * np.float32(0.95),
    "mirrored": lambda real: np.flip(real, -1) if real.ndim else real,
    "shifted": lambda real: np.roll(real, 1, -1) if real.ndim else real,
    "faint": lambda real: real * np.float32(0.7),
}
_LEAST_PROOF = 4
# Rounding may differ between two calls, though far less than any tolerance.
_REPEAT_TOLERANCE = 1e-5
# With less variation than the default tolerance, an export that ignored its input would pass.
_LEAST_VARIATION = 1e-4


@dataclass(frozen=True)
class Probe:
    name: str
    inputs: Arrays
    outputs: Arrays
    kind: str = NOISE


def run_probes(
    model: nn.Module, case: Case, examples: Examples, trial: EdgeTrial | None
) -> tuple[list[Probe], Behaviour]:
    call, prober = examples.call, _Prober(model, case, examples)
    with torch.no_grad():
        probes = prober.probes()
        example = probes[EXAMPLE]
        tensors = as_tensors(example.inputs)
        named = list(named_outputs(call.run(model, tensors)))
        if not named:
            raise BadInput(f"{case.name} returns no tensor, so there is nothing to compare.")
        unsteady = unsteadiness(model, call, example)
        edges, left_out = prober.edges(probes, trial) if trial and not unsteady else ([], [])
    every = [*probes, *edges]
    # As noise, an integer that is a number is only ever 0 or 1.
    integers = [] if examples.real else [edge for edge in edges if edge.kind == INTEGERS]
    unlike_real, further_batches = _unlike_real(examples, every)
    if len(examples.real) + further_batches == MOST_YIELDED and callable_in(case.inputs or ""):
        left_out.append(f"any examples after the first {MOST_YIELDED:,}")
    magnitudes = [
        [scale_of(probe.outputs[index]) for probe in probes if index < len(probe.outputs)]
        for index in range(max(len(probe.outputs) for probe in probes))
    ]
    return every, Behaviour(
        call=call,
        inputs=tuple(map(spec_of, call.names, tensors)),
        outputs=tuple(spec_of(name, tensor) for name, tensor in named),
        probes=tuple(probe.name for probe in every),
        probe_kinds=tuple(probe.kind for probe in every),
        edges=tuple(range(len(probes), len(every))),
        unlike_real=unlike_real,
        left_out=tuple(left_out),
        further_batches=further_batches,
        output_scales=tuple(float(np.median(values)) for values in magnitudes),
        mutates_inputs=not _alike(output_arrays(tensors), example.inputs, 0),
        unsteady=unsteady,
        no_proof=no_proof([*probes, *integers], [name for name, _ in named], bool(examples.real)),
        typical=tuple(
            index
            for index, probe in enumerate(probes)
            if index != EXAMPLE
            and probe.name.startswith("real" if examples.real else ("normal", "random", "uniform"))
        ),
    )


class _Prober:
    def __init__(self, model: nn.Module, case: Case, examples: Examples) -> None:
        self._model, self._case, self._examples = model, case, examples

    def probes(self) -> list[Probe]:
        """The export example, then the one that is timed, then the rest."""
        real = self._examples.real
        if not real:
            return [self._generated(index, kind) for index, kind in enumerate(_KINDS)]
        probes = [self._required(f"real {n}", inputs, REAL) for n, inputs in enumerate(real, 1)]
        varied = list(self._variations())
        # Exports are made from a variation, so that every real input counts as proof.
        probes = [*(varied[:1] or probes[:1]), *probes]
        if len(real) < _LEAST_PROOF:
            probes += varied[1:]
        for index, kind in list(enumerate(_KINDS))[1:]:
            try:
                probe = self._generated(index, kind)
                if not _has_nan(probe) and self._survives_rounding(probe):
                    probes.append(probe)
            except BadInput:  # a model may take real inputs and no others
                continue
        return probes

    def edges(self, probes: list[Probe], trial: EdgeTrial) -> tuple[list[Probe], list[str]]:
        """The edge cases that eager has a finite answer to, and what was left out."""
        examples, timed = self._examples, probes[TIMED]
        base = examples.draw(np.random.default_rng(0), True) if examples.padded else timed.inputs
        given = list(map(Input, examples.call.names, base, examples.uses, examples.bounds))
        edges = Edges(given, examples.padded)
        found: list[Probe] = []
        seen = {_digest(probe.inputs) for probe in probes[TIMED:]}
        fills_in_infinity = not _is_finite(timed)
        for edge in edges:
            if (digest := _digest(edge.inputs)) in seen or edge.kind in trial.fatal:
                continue
            if not examples.can_occur(edge.inputs):
                continue
            seen.add(digest)
            report("prepare: edge cases", len(found), None)
            trial.marker.write_text(edge.kind)
            try:
                probe = self._required(edge.name, edge.inputs, edge.kind)
            except BadInput:
                continue
            if _is_finite(probe) or (fills_in_infinity and not _has_nan(probe)):
                found.append(probe)
        trial.marker.unlink(missing_ok=True)
        left_out = [
            f"{each.name} outside {spell_bounds(each.bounds)}"
            + (f" ({', '.join(kinds)})" if (kinds := edges.left_out.get(each.name)) else "")
            for each in given
            if each.bounds
        ]
        sizes = (each.name for each in given if each.may_set_a_size)
        left_out += [f"large values of {name}, which may set a size" for name in sizes]
        left_out += [f"{kind}, on which eager crashes or hangs" for kind in trial.fatal]
        return found, left_out

    def _survives_rounding(self, probe: Probe) -> bool:
        """Far from its data a model can magnify rounding, and then eager's answer is arbitrary."""
        nudged = _changed(probe.inputs, lambda array: np.nextafter(array, array * 2))
        return _alike(self._required("", nudged).outputs, probe.outputs, _REPEAT_TOLERANCE)

    def _variations(self) -> Iterator[Probe]:
        uses, real = self._examples.uses, self._examples.real[0]
        has_floats = any(array.dtype.kind == "f" for array in real)
        for index, (name, change) in enumerate(_VARIATIONS.items()):
            generator = np.random.default_rng(index)
            if has_floats:
                inputs = self._clipped(_changed(real, change))
            else:
                name = f"shuffled {index + 1}"
                pairs = zip(real, uses, strict=True)
                inputs = self._clipped([shuffled(*p, generator, index % 2 == 1) for p in pairs])
            try:
                yield self._required(f"real, {name}", inputs, VARIED)
            except BadInput:
                continue

    def _generated(self, index: int, kind: str) -> Probe:
        """One kind of input, or the nearest thing to it that the model is defined for.

        A model that takes a logarithm or checks its range has no right answer for other inputs.
        """
        first_error: BadInput | None = None
        undefined: Probe | None = None
        bounds = self._examples.bounds
        drawn = self._examples.draw(np.random.default_rng(index), kind == "normal")
        free = [a.dtype.kind == "f" and not b for a, b in zip(drawn, bounds, strict=True)]
        if not any(free):
            has_floats = any(array.dtype.kind == "f" for array in drawn)
            return self._required(f"{'uniform' if has_floats else 'random'} {index}", drawn)

        def changed(arrays: Arrays, change: _Change) -> Arrays:
            return [_changed([a], change)[0] if f else a for a, f in zip(arrays, free, strict=True)]

        drawn = changed(drawn, _KINDS[kind])
        for name, inputs in (
            (kind, drawn),
            (f"{kind}, made positive", changed(drawn, np.abs)),
            (f"{kind}, squeezed into 0..1", changed(drawn, lambda x: abs(x) / (1 + abs(x)))),
        ):
            try:
                probe = self._required(name, inputs)
            except BadInput as error:
                first_error = first_error or error
                continue
            if not _has_nan(probe):
                return probe
            undefined = undefined or probe
        if undefined:
            return undefined
        assert first_error is not None
        raise first_error

    def _clipped(self, inputs: Arrays) -> Arrays:
        pairs = zip(inputs, self._examples.bounds, strict=True)
        return [np.clip(a, *np.array(bounds, a.dtype)) if bounds else a for a, bounds in pairs]

    def _required(self, name: str, inputs: Arrays, kind: str = NOISE) -> Probe:
        try:
            result = self._examples.call.run(self._model, as_tensors(inputs))
        except Exception as error:
            case = self._case
            shapes = " and ".join(f"{a.dtype} of shape {_spelt(a.shape)}" for a in inputs)
            advice = (
                "Check the data and its preprocessing"
                if case.data
                else "Check --inputs"
                if case.inputs
                else "Check --input-shape; an integer input is written 1,128:int64"
            )
            cause = blame(error, case.target.file)
            raise BadInput(f"{case.name} fails on {shapes}: {cause}. {advice}.") from error
        return Probe(name, inputs, output_arrays(result), kind)


def _unlike_real(examples: Examples, probes: list[Probe]) -> tuple[tuple[int, ...], int]:
    """The probes that no real input resembles, and how many further batches there are.

    Without real texts, what a tokenizer makes of random words stands for them.
    """
    if not (examples.real or examples.padded):
        return (), 0
    traits, further = RealTraits(examples.uses), 0
    for probe in probes:
        if probe.kind == REAL or (examples.padded and probe.kind == NOISE):
            traits.add(probe.inputs)
    for further, batch in enumerate(examples.further, 1):
        report("prepare: reading the inputs", further, None)
        arrays = batch.arrays()
        traits.add([arrays[place] for place in examples.call.places])
    synthetic = (i for i, probe in enumerate(probes) if probe.kind not in (REAL, VARIED))
    return tuple(i for i in synthetic if not traits.include(probes[i].inputs)), further


def unsteadiness(model: nn.Module, call: Call, example: Probe) -> str | None:
    """random or stateful, if one input doesn't always get one answer."""
    answers = []
    for seed in (1, 1, 2):
        seed_everything(seed)
        answers.append(output_arrays(call.run(model, as_tensors(example.inputs))))
    if all(_alike(answer, example.outputs, _REPEAT_TOLERANCE) for answer in answers):
        return None
    follows_seed = _alike(answers[0], answers[1], _REPEAT_TOLERANCE)
    if follows_seed and not _alike(answers[1], answers[2], _REPEAT_TOLERANCE):
        return "random"
    # A generator of the model's own looks like any other state.
    return "stateful" if follows_seed else "stateful or random"


def no_proof(probes: list[Probe], outputs: list[str], real: bool) -> str | None:
    """Why matching these answers would show nothing, if so."""
    example, others = probes[EXAMPLE], probes[EXAMPLE + 1 :]
    which = "every input" if real else "every generated input"
    advice = "other real inputs" if real else "real inputs with --inputs or --data"
    empty = [
        name
        for index, name in enumerate(outputs)
        if not any(array.size for probe in others for array in probe.outputs[index : index + 1])
    ]
    if empty and (not real or len(empty) == len(outputs)):
        problem = f"eager's {empty[0]} is empty on {which}"
    elif all(_alike(probe.outputs, example.outputs, _LEAST_VARIATION) for probe in others):
        problem = f"eager's output is NaN or the same on {which}"
    elif real and sum(not _alike(p.inputs, example.inputs, 0) for p in others) < _LEAST_PROOF:
        problem = f"the model took fewer than {_LEAST_PROOF} different inputs"
    else:
        return None
    return f"{problem}, so matching it would prove nothing; give {advice}"


def _changed(arrays: Arrays, change: _Change) -> Arrays:
    return [np.array(change(a), a.dtype, order="C") if a.dtype.kind == "f" else a for a in arrays]


def _digest(arrays: Arrays) -> bytes:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()


def _is_finite(probe: Probe) -> bool:
    return all(np.isfinite(output).all() for output in probe.outputs)


def _has_nan(probe: Probe) -> bool:
    return any(np.isnan(output).any() for output in probe.outputs)


def _alike(first: Arrays, second: Arrays, tolerance: float) -> bool:
    return len(first) == len(second) and all(
        a.shape == b.shape
        and (
            np.allclose(a, b, rtol=0, atol=tolerance * scale_of(b), equal_nan=True)
            if b.dtype.kind in "fc"
            else np.array_equal(a, b)
        )
        for a, b in zip(first, second, strict=True)
    )


def spec_of(name: str, tensor: torch.Tensor) -> TensorSpec:
    return TensorSpec(name, tuple(tensor.shape), dtype_name(tensor.dtype))


def _spelt(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))
