"""Latency as a sum of costs, fitted for each device, precision and runtime at once.

Each kind of work has a rate, which starts from the device's specifications. The logarithms of the
rates get corrections with Gaussian priors, which are shared by a kind of unit, a family, a runtime
or a device. So a group with few measurements stays near its like, and has a wider range.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelrace.edge.evidence import Observation
from modelrace.edge.hardware import BYTES, Device
from modelrace.spec.workload import Workload

Array = NDArray[np.float64]

TERMS = "spatial conv depthwise matmul weights traffic nonlinear layers fixed streamed".split()  # noqa: SIM905
# For each unit: the share of the peak that the first four terms reach, and of the bandwidth for
# the next two; then ns for a nonlinear value, and ms for a layer and for a call.
_TYPICAL = {
    "cpu": (0.9, 0.55, 0.12, 0.4, 0.7, 2.0, 1.5, 0.01, 0.05),
    "gpu": (0.5, 0.35, 0.03, 0.3, 0.7, 1.5, 0.05, 0.006, 0.1),
    "npu": (0.5, 0.4, 0.04, 0.2, 1.0, 4.0, 0.1, 0.003, 0.15),
    "mcu": (0.5, 0.35, 0.05, 0.2, 1.0, 2.0, 20.0, 0.02, 0.1),
}
# Where a fit starts from if a specification is unknown. These are never shown.
_VAGUE_TOPS = {"cpu": 0.2, "gpu": 10.0, "npu": 15.0, "mcu": 0.01}
_VAGUE_GB_S = {"cpu": 15.0, "gpu": 100.0, "npu": 30.0, "mcu": 1.0}
_STREAMED_GB_S = 0.4
_EAGER_LAYER_MS = 0.04
# Standard deviations of the corrections: to all terms together, and to each by itself.
_SHARED_BY = {
    ("unit",): (0.2, 0.3),
    ("family",): (0.2, 0.3),
    ("runtime",): (0.4, 0.5),
    ("runtime", "precision"): (0.2, 0.25),
    ("device",): (0.25, 0.15),
    ("device", "runtime"): (0.15, 0.2),
    ("device", "runtime", "precision"): (0.15, 0.2),
}
_UNKNOWN_SD = 0.8
# What no rate explains: noise, and what a runtime makes of one kind of model.
_NOISE_SD, _QUIRK_SD, _QUIRK_REACH = 0.08, 0.25, 1.0
_DEGREES = 4
_STEPS = 40


@dataclass(frozen=True)
class Group:
    device: Device
    precision: str
    runtime: str

    def part(self, name: str) -> str:
        own = {"unit": _unit(self.device), "family": self.device.kin, "device": self.device.device}
        return own.get(name) or getattr(self, name)


class CostModel:
    """The most probable rates, by Gauss-Newton steps, with a normal approximation around them."""

    def __init__(self, observations: Sequence[Observation]) -> None:
        self._observations = observations
        self._groups = [Group(o.device, o.precision, o.runtime) for o in observations]
        pairs = list(zip(self._groups, (o.workload for o in observations), strict=True))
        nominal = np.array([nominal_ms(*pair) for pair in pairs])
        measured = np.log([o.latency_ms for o in observations])
        published = np.array([o.is_published for o in observations])
        self._prior = _Prior(self._groups, self._groups)
        self._quirks = self._quirks_with(pairs)
        corrections, noise = np.zeros_like(nominal), np.full(len(measured), 0.3**2)
        for _ in range(_STEPS):
            costs = nominal * np.exp(corrections)
            self._shares = costs / costs.sum(1, keepdims=True)
            covariance = self._prior.between(self._shares, self._shares) + self._quirks
            self._inverse = np.linalg.inv(covariance + np.diag(noise))
            gap = measured - np.log(costs.sum(1)) + (self._shares * corrections).sum(1)
            self._pull = self._inverse @ gap
            aimed = self._prior.corrections(self._shares, self._pull)
            corrections += np.clip(aimed - corrections, -1, 1) / 2
            # Student's t, so that one odd publication doesn't bend its whole group. The user's
            # own measurements are believed.
            noise = _NOISE_SD**2 + published * (noise * self._pull) ** 2 / _DEGREES

    def predict(self, group: Group, workload: Workload) -> tuple[float, float]:
        """The latency in ms, and the standard deviation of its logarithm."""
        prior = _Prior([group], self._groups)
        costs = nominal_ms(group, workload) * np.exp(prior.corrections(self._shares, self._pull))
        shares, quirks = costs / costs.sum(), self._quirks_with([(group, workload)])
        known = (prior.between(shares, self._shares) + quirks)[0]
        own = _Prior([group], [group]).between(shares, shares)[0, 0] + _QUIRK_SD**2 + _NOISE_SD**2
        spread = np.sqrt(own - known @ self._inverse @ known)
        return float(costs.sum() * np.exp(quirks[0] @ self._pull)), float(spread)

    def _quirks_with(self, pairs: Sequence[tuple[Group, Workload]]) -> Array:
        """Half is shared by a runtime's devices, and half is the group's own."""
        places, others = (
            np.array([place_of(workload) for workload in workloads])
            for workloads in ([w for _, w in pairs], [o.workload for o in self._observations])
        )
        near = np.exp(-((places[:, None] - others) ** 2).sum(2) / (2 * _QUIRK_REACH**2))
        groups = [group for group, _ in pairs]
        shared = _same(groups, self._groups, ("runtime",))
        shared += _same(groups, self._groups, ("device", "runtime", "precision"))
        return np.asarray(_QUIRK_SD**2 / 2 * shared * near)


class _Prior:
    """The covariance between two lists of groups' corrections."""

    def __init__(self, left: Sequence[Group], right: Sequence[Group]) -> None:
        same = {parts: _same(left, right, parts) for parts in _SHARED_BY}
        no_peak = np.array([[not g.device.peak_tops(g.precision)] for g in left])
        no_bandwidth = np.array([[not g.device.bandwidth_gb_s] for g in left])
        compute, memory = np.isin(TERMS, TERMS[:4]), np.isin(TERMS, TERMS[4:6])
        self._blocks: list[tuple[Any, Any]] = [
            (sum(same[k] * sd[0] ** 2 for k, sd in _SHARED_BY.items()), np.ones((len(TERMS),) * 2)),
            (sum(same[k] * sd[1] ** 2 for k, sd in _SHARED_BY.items()), np.eye(len(TERMS))),
            (
                _same(left, right, ("device", "precision")) * no_peak * _UNKNOWN_SD**2,
                np.outer(compute, compute),
            ),
            (same["device",] * no_bandwidth * _UNKNOWN_SD**2, np.outer(memory, memory)),
        ]

    def between(self, left: Array, right: Array) -> Array:
        """For log latencies in which the terms have these shares."""
        return np.asarray(sum(groups * (left @ terms @ right.T) for groups, terms in self._blocks))

    def corrections(self, shares: Array, pull: Array) -> Array:
        pulled = shares * pull[:, None]
        return np.asarray(sum(groups @ pulled @ terms for groups, terms in self._blocks))


def nominal_ms(group: Group, work: Workload) -> Array:
    """Each term's time at the rates that are typical of such specifications."""
    device, unit, size = group.device, _unit(group.device), BYTES[group.precision]
    eager = "eager" in group.runtime
    *shares, nonlinear_ns, layer_ms, fixed_ms = _TYPICAL[unit]
    known = [peak for precision in BYTES if (peak := device.peak_tops(precision))]
    tops = device.peak_tops(group.precision) or (max(known) if known else _VAGUE_TOPS[unit])
    macs = [work.spatial_macs, work.conv_macs + work.other_macs, work.depthwise_macs]
    compute = [2 * count / (tops * 1e9) for count in (*macs, work.matmul_macs)]
    held = (device.memory_gb or 0) * 1e9 if device.streams_weights else np.inf
    values = (work.weights_read, work.eager_traffic if eager else work.traffic)
    moved = [n * size / ((device.bandwidth_gb_s or _VAGUE_GB_S[unit]) * 1e6) for n in values]
    layers_ms = work.eager_layers * _EAGER_LAYER_MS if eager and unit == "gpu" else 0
    return np.array(
        [
            *np.divide([*compute, *moved], shares),
            work.nonlinear * nonlinear_ns / 1e6,
            layers_ms or (work.eager_layers if eager else work.layers) * layer_ms,
            fixed_ms,
            max(0, work.weights_read * size - held) / (_STREAMED_GB_S * 1e6),
        ]
    )


def place_of(work: Workload) -> Array:
    """Where a model lies among others: its sizes in decades, and its mix of layers."""
    sizes = np.log10(np.array([work.macs, work.weights_read, work.traffic, work.layers], float) + 1)
    kinds = (work.spatial_macs, work.conv_macs, work.matmul_macs, work.other_macs)
    return np.array([*sizes, *np.divide(kinds, work.macs or 1) * 1.5])


def _unit(device: Device) -> str:
    return device.unit or "cpu"


def _same(left: Sequence[Group], right: Sequence[Group], parts: Sequence[str]) -> Array:
    keys = (["\n".join(map(group.part, parts)) for group in side] for side in (left, right))
    ours, theirs = map(np.array, keys)
    return np.asarray(ours[:, None] == theirs, float)
