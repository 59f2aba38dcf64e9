"""Comparing a contestant's output tensors with eager's."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from modelrace.parity.channels import Shares, channel_scales, magnitudes, scale_of, widened
from modelrace.spec.arrays import Array
from modelrace.spec.parity import Parity


@dataclass(frozen=True)
class Leeway:
    """How far one output of eager's is arbitrary, on one input. Each array broadcasts to it."""

    rounding: Array
    """What rounding may cost each value. It excuses no more than the whole output's tolerance."""
    unbounded: Array
    """Where `rounding` holds even beyond that."""
    tied: Array
    """Where the value depends on the order of ties in topk, sort or argmax."""

    @classmethod
    def of(cls, difference: float) -> "Leeway":
        return cls(np.asarray(difference), np.asarray(True), np.asarray(False))

    def map(self, change: Callable[[Array], Array]) -> "Leeway":
        return Leeway(*map(change, (self.rounding, self.unbounded, self.tied)))

    def without_bound(self) -> "Leeway":
        return dataclasses.replace(self, unbounded=np.asarray(True))


@dataclass(frozen=True)
class Rules:
    exact_integers: bool = True
    channels: Sequence[Shares] = ()
    """For each output. Given these, each channel is judged on its own scale."""
    leeway: Sequence[Leeway] = ()
    """For each output."""


def compare(
    expected: Sequence[Array],
    actual: Sequence[Array],
    tolerance: float,
    typical_scales: Sequence[float] = (),
    where: str = "",
    rules: Rules = Rules(),
    names: Sequence[str] = (),
) -> Parity:
    """Compare every output.

    An output's scale is that of `expected`, or its typical scale if that is larger:
    a single value that happens to land near zero still carries the usual rounding error.
    Integers and booleans must be equal, and NaN and infinities must be where eager has them.
    """
    if len(expected) != len(actual):
        return Parity(problem=f"gave {len(actual)} outputs{where} where eager gave {len(expected)}")
    parity = Parity()
    for index, (want, got) in enumerate(zip(expected, actual, strict=True)):
        key = names[index].removeprefix("output") if index < len(names) else ""
        name = f"output {index}" + ("" if key in ("", f"[{index}]") else f" ({key.lstrip('.')})")
        if want.shape != got.shape:
            problem = f"{name} has shape {got.shape} where eager's is {want.shape}{where}"
            parity += Parity(problem=problem)
            continue
        typical = typical_scales[index] if index < len(typical_scales) else 0.0
        if not rules.exact_integers and want.dtype.kind in "biu":
            want = widened(want)
        shares = rules.channels[index] if index < len(rules.channels) else None
        leeway = rules.leeway[index] if index < len(rules.leeway) else None
        with np.errstate(all="ignore"):
            own = _compare_one(want, got, max(scale_of(want), typical), tolerance, shares, leeway)
        parity += dataclasses.replace(own, problem=own.problem and f"{name} {own.problem}{where}")
    return parity


def _compare_one(
    want: Array,
    got: Array,
    scale: float,
    tolerance: float,
    shares: Shares | None,
    leeway: Leeway | None,
) -> Parity:
    exact, finite = want.dtype.kind in "biu", np.isfinite(want) & np.isfinite(got)
    sizes, differences = magnitudes(want), np.where(finite, abs(widened(want) - widened(got)), 0)
    if exact:  # float64 can't tell all large integers apart
        differences = np.where(finite & (want != got) & (differences == 0), 1, differences)

    def relative_to(scales: Array | float) -> Array:
        return np.where(differences > 0, differences / np.maximum(sizes, scales), 0)

    relative = own = relative_to(scale)
    if shares is not None and not exact and differences.any():
        own = relative_to(channel_scales(sizes, scale, shares))
    beyond = differences > 0 if exact else relative > tolerance
    wrong, tied = beyond | (own > tolerance), 0
    if leeway:
        wrong &= ~((differences <= leeway.rounding) & (leeway.unbounded | ~beyond))
        tied, wrong = int((wrong & leeway.tied).sum()), wrong & ~leeway.tied
        differences, relative = (np.where(beyond & ~wrong, 0, a) for a in (differences, relative))

    def worst(ranked: Array) -> tuple[tuple[int, ...], str]:
        place = tuple(map(int, np.unravel_index(np.argmax(ranked), want.shape)))
        at = f"at {list(place)} " if place else ""
        return place, f"{at}it is {_spelt(got[place])} where eager has {_spelt(want[place])}"

    problem, new_nans = None, np.isnan(got) & ~np.isnan(want)
    if new_nans.any():
        problem = f"has NaN where eager has none: {worst(new_nans)[1]}"
    elif (misplaced := ~finite & (want != got) & ~(np.isnan(want) & np.isnan(got))).any():
        problem = f"has NaN or infinity in other places than eager's: {worst(misplaced)[1]}"
    elif exact and wrong.any():
        problem = f"differs from eager's in {wrong.sum()} of {want.size} values: {worst(wrong)[1]}"
    elif wrong.any():
        whole = (wrong & beyond).any()
        ranked = np.where(wrong, relative if whole else own, 0)
        (place, values), whose = worst(ranked), "its" if whole else "that channel's"
        problem = (
            f"is off by {differences[place]:.2g}, which is {ranked[place]:.2g} of {whose} scale "
            f"(tolerance {tolerance:g}): {values}"
        )
        relative = np.maximum(relative, ranked)
    return Parity(
        max_abs_diff=float(differences.max(initial=0)),
        max_rel_diff=float(relative.max(initial=0)),
        total_abs_diff=float(differences.sum()),
        values=int(finite.sum()),
        problem=problem,
        tied=tied,
        new_nans=int(new_nans.sum()),
    )


def _spelt(value: np.generic) -> str:
    return format(value, ".7g") if value.dtype.kind in "fc" else str(value)
