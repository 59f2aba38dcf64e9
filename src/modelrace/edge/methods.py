"""The four ways to a latency. Each gives an estimate with its 80% range."""

import dataclasses
import functools
import itertools
import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modelrace.edge.cost_model import CostModel, Group, place_of
from modelrace.edge.evidence import Observation
from modelrace.edge.hardware import BYTES, Device
from modelrace.spec.workload import Workload

MEASURED, CALIBRATED, ROOFLINE, PEAK_RATIO = "measured", "calibrated", "roofline", "peak ratio"
METHODS = (MEASURED, CALIBRATED, ROOFLINE, PEAK_RATIO)
"""Best first."""
_Z80 = 1.2816
_LAYER_MS = 0.005
_CACHE_BYTES = 64e6
# In `place_of`'s units: how far a model may be from all others, and the doubt for each unit more.
_NEAR, _SD_FOR_DISTANCE, _SD_FOR_EACH_DOUBT = 1.5, 0.3, 0.4


@dataclass(frozen=True)
class Estimate:
    method: str
    latency_ms: float
    low_ms: float
    high_ms: float
    notes: tuple[str, ...] = ()

    def noting(self, *notes: str) -> "Estimate":
        return dataclasses.replace(self, notes=(*self.notes, *notes))


class Methods:
    def __init__(self, observations: Sequence[Observation]) -> None:
        self.observations = observations

    def runtimes(self, device: Device) -> list[str]:
        """Those that have been measured on it, and the one on most devices of its family."""
        pairs = dict.fromkeys((o.runtime, o.device.device) for o in self._of_kin(device))
        usual = Counter(runtime for runtime, _ in pairs).most_common(1)
        own = (runtime for runtime, name in pairs if name == device.device)
        return list(dict.fromkeys([*own, *(runtime for runtime, _ in usual)]))

    def has(self, device: Device, precision: str) -> bool:
        """Whether anything is known of the device in that precision."""
        measured = any((o.device, o.precision) == (device, precision) for o in self.observations)
        return measured or device.peak_tops(precision) is not None

    def measured(self, group: Group, model: str | None, work: Workload) -> Estimate | None:
        same = [each for each in self._of_group(group) if each.workload == work]
        raced = [each for each in same if each.run_id and each.model == model]
        if not (chosen := raced[-1:] or [each for each in same if each.file]):
            return None
        last, figures = chosen[-1], [each.latency_ms for each in chosen]
        note = f"the p50 of run {last.run_id}" if raced else f"{last.model} in {last.file}"
        return Estimate(MEASURED, statistics.median(figures), min(figures), max(figures), (note,))

    def calibrated(self, group: Group, work: Workload) -> Estimate | None:
        alike = [o for o in self._of_kin(group.device) if o.runtime == group.runtime]
        if not alike or not self.has(group.device, group.precision):
            return None
        latency_ms, spread = self._model.predict(group, work)
        doubt, notes = self._doubt(work)
        own = self._of_group(group)
        same = [each for each in own if each.workload == work]
        notes += [
            f"{each.model}, which does the same work, was measured there at {each.latency_ms:g} ms"
            for each in same[:1]
        ]
        if not own:
            others = (o.device.device for o in alike if o.device.device != group.device.device)
            names = ", ".join(dict.fromkeys(others)) or "its other precisions"
            notes.append(f"not measured there in this runtime and precision; borrowed from {names}")
        elif all(np.linalg.norm(place_of(o.workload) - place_of(work)) > _NEAR for o in own):
            notes.append("nothing like this model was measured there")
        factor = math.exp(_Z80 * math.hypot(spread, doubt))
        # Kernels such as Winograd's beat the dense peak, but nothing beats the bandwidth.
        cached = work.weights * BYTES[group.precision] < _CACHE_BYTES
        least_ms = 0 if cached else _reading_ms(group.device, group.precision, work)
        latency_ms = max(latency_ms, least_ms)
        ends = [max(latency_ms / factor, least_ms), latency_ms * factor]
        ends += [each.latency_ms for each in same]
        return Estimate(CALIBRATED, latency_ms, min(ends), max(ends), (*notes,))

    def roofline(self, device: Device, precision: str, work: Workload) -> Estimate | None:
        """The bound, times what real runtimes have been seen to take beyond it."""
        if (bound_ms := _bound_ms(device, precision, work)) is None:
            return None
        doubt, notes = self._doubt(work)
        notes += [] if device.bandwidth_gb_s else ["its bandwidth is unknown, and left out"]
        low, middle, high = (bound_ms * slack for slack in self._slack)
        wider = math.exp(_Z80 * doubt)
        return Estimate(ROOFLINE, middle, max(bound_ms, low / wider), high * wider, (*notes,))

    def peak_ratio(self, baseline_ms: float, baseline_tops: float, tops: float) -> Estimate:
        latency_ms, factor = baseline_ms * baseline_tops / tops, self._peak_ratio_miss
        return Estimate(
            PEAK_RATIO, latency_ms, latency_ms / factor, latency_ms * factor, ("rough",)
        )

    def peak_ratio_errors(self, to: Observation) -> list[float]:
        """Its error on a measurement, from each one of that model on another device."""
        target = to.device.peak_tops(to.precision)
        return [
            each.latency_ms * peak / target / to.latency_ms
            for each in self.observations
            if each.workload == to.workload and each.device != to.device
            if target and (peak := each.device.peak_tops(each.precision))
        ]

    @functools.cached_property
    def _model(self) -> CostModel:
        return CostModel(self.observations)

    @functools.cached_property
    def _slack(self) -> list[float]:
        bounds = ((o, _bound_ms(o.device, o.precision, o.workload)) for o in self.observations)
        ratios = [each.latency_ms / bound for each, bound in bounds if bound]
        return [max(1.0, float(each)) for each in np.quantile(ratios, [0.1, 0.5, 0.9])]

    @functools.cached_property
    def _peak_ratio_miss(self) -> float:
        errors = list(itertools.chain(*map(self.peak_ratio_errors, self.observations)))
        return float(np.exp(np.quantile(np.abs(np.log(errors)), 0.8)))

    def _doubt(self, work: Workload) -> tuple[float, list[str]]:
        """What to add to the spread for a model that is unlike all that were measured, and why."""
        others = {o.workload for o in self.observations}
        distance = min(float(np.linalg.norm(place_of(o) - place_of(work))) for o in others)
        unlike = {
            "its batch size": all(o.batch_size != work.batch_size for o in others),
            "operators of unknown cost": work.uncounted,
        }
        reasons = [reason for reason, holds in unlike.items() if holds]
        doubt = _SD_FOR_EACH_DOUBT * len(reasons) + _SD_FOR_DISTANCE * distance * (distance > _NEAR)
        reasons += ["its size and kinds of layer"] if distance > _NEAR else []
        note = f"wider range: unlike the measured models in {' and '.join(reasons)}"
        return doubt, [note] if reasons else []

    def _of_kin(self, device: Device) -> list[Observation]:
        return [each for each in self.observations if each.device.kin == device.kin]

    def _of_group(self, group: Group) -> list[Observation]:
        return [o for o in self.observations if Group(o.device, o.precision, o.runtime) == group]


def _bound_ms(device: Device, precision: str, work: Workload) -> float | None:
    if (tops := device.peak_tops(precision)) is None:
        return None
    return max(2 * work.macs / (tops * 1e9), _reading_ms(device, precision, work), layers_ms(work))


def layers_ms(work: Workload) -> float:
    """A few microseconds for each layer, or a tiny model would take no time at all."""
    return max(1, work.layers) * _LAYER_MS


def _reading_ms(device: Device, precision: str, work: Workload) -> float:
    return work.weights_read * BYTES[precision] / ((device.bandwidth_gb_s or math.inf) * 1e6)
