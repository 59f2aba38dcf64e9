"""Measured latencies that projections rest on: published ones, the user's, and the store's."""

import csv
import dataclasses
import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pyarrow.compute as pc
from pydantic import BaseModel, Field

from modelrace.edge.hardware import BYTES, Amount, Device, Devices, Name, Precision, named
from modelrace.edge.sheets import read_sheet
from modelrace.errors import BadInput
from modelrace.history.baselines import History
from modelrace.spec.workload import Workload
from modelrace.store.tables import Row

PUBLISHED = Path(__file__).with_name("latencies.csv")
ARCHITECTURES = Path(__file__).with_name("architectures.csv")
_UNITS = {"cpu": ("cpu", "mcu"), "npu": ("npu",)}


class Measurement(BaseModel):
    model: str
    device: Name
    precision: Precision
    runtime: Name
    latency_ms: Amount
    batch: Annotated[int, Field(ge=1)] | None = None
    input: str | None = None
    statistic: str | None = None
    precision_stated: str | None = None
    source: str | None = None
    notes: str | None = None

    def options(self) -> dict[str, object]:
        """Its input as a suite's keys: 224x224, seq 384, or a whole shape such as 1x40x100."""
        text, options = (self.input or "").lower().strip(), {"batch_size": self.batch}
        if tokens := re.fullmatch(r"seq\s*([0-9]+)", text):
            return {**options, "sequence_length": tokens[1]}
        sizes = re.split(r"\s*[x,]\s*", text) if text else []
        image = len(sizes) == 2 and "x" in text and not text.startswith("1x")
        return {**options, "input_shape": ",".join(["1", "3"] * image + sizes) or None}


@dataclass(frozen=True)
class Observation:
    model: str
    device: Device
    precision: str
    runtime: str
    workload: Workload
    latency_ms: float
    run_id: str | None = None
    """For one that modelrace measured."""
    file: str | None = None
    """For one that the user gave."""

    @property
    def is_published(self) -> bool:
        return not (self.run_id or self.file)


@functools.cache
def architectures() -> dict[tuple[str, str], tuple[str, Workload]]:
    """For each published model and input, the target that stands for it and its workload."""
    found = {}
    with ARCHITECTURES.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            key, target = (row.pop("model"), row.pop("input")), row.pop("target")
            counts = {name: int(text) for name, text in row.items()}
            found[key] = target, dataclasses.replace(Workload(), **counts)  # type: ignore[arg-type]
    return found


def published(devices: Devices) -> list[Observation]:
    """Without those whose work per call is unknown."""
    return [
        _observed(each, devices, known[1])
        for _, each in read_sheet(PUBLISHED, Measurement)
        if (known := architectures().get((each.model, each.input or "")))
    ]


def from_file(
    path: Path, devices: Devices, profile: Callable[[str, dict[str, object]], Workload]
) -> list[Observation]:
    """`profile` builds a target. Every row is checked before the first one is built."""
    rows, planned = list(read_sheet(path, Measurement)), []
    if not rows:
        raise BadInput(f"{path.name} lists no measurement.")
    for where, each in rows:
        try:
            (device,) = named(devices, [each.device])
            if each.precision in device.lacks:
                raise BadInput(f"The hardware table says that it has no {each.precision}.")
            planned.append(_architecture(each, path.parent))
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from error
    found, built = [], dict[object, Workload]()
    for (where, each), (target, workload) in zip(rows, planned, strict=True):
        key = (target, each.input, each.batch)
        try:
            built[key] = workload or built.get(key) or profile(target, each.options())
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from error
        found.append(dataclasses.replace(_observed(each, devices, built[key]), file=path.name))
    return found


def from_store(history: History, devices: Devices) -> Iterator[Observation]:
    """Each series' last good row, if it was quiet and ran on a device of the table."""
    models = [device.cpu_model for device in devices.values() if device.cpu_model]
    there = pc.field("pool").isin(list(devices))
    there = there | pc.field("cpu_model").isin(models) if models else there
    quiet = history.index.filter(there & (pc.field("status") == "ok") & ~pc.field("noisy"))
    # A row on more threads comes later, and wins.
    rows = sorted(quiet.to_pylist(), key=lambda row: (row["race_threads"], row["race_id"]))
    latest = {}
    for row in rows:
        device, plain = device_of(row, devices), (row["requests"] or 1) == 1
        if device and plain and row["workload"] and row["precision"] in BYTES:
            key = (row["model"], device.device, row["precision"], row["engine"], row["workload"])
            if not set("+=:[(") & set(row["contestant"]) or key not in latest:
                latest[key] = device, row
    for (model, _, precision, engine, workload), (device, row) in latest.items():
        figures = Workload.from_json(workload), row["latency_p50_ms"], row["run_id"]
        yield Observation(model, device, precision, engine, *figures)


def device_of(row: Row, devices: Devices) -> Device | None:
    """The one that its pool is named after, or that has its CPU. A Jetson's CPU is not its GPU."""
    alike = (d for d in devices.values() if d.cpu_model and d.cpu_model == row["cpu_model"])
    units = _UNITS.get(row["device"].partition(":")[0].lower(), ("gpu",))
    candidates = (device for device in (devices.get(row["pool"]), *alike) if device)
    return next((device for device in candidates if (device.unit or "cpu") in units), None)


def _architecture(each: Measurement, folder: Path) -> tuple[str, Workload | None]:
    for (model, size), (target, workload) in architectures().items():
        if model == each.model.lower() and each.input in (None, size) and each.batch in (None, 1):
            return target, workload
    targets = {model: target for (model, _), (target, _) in architectures().items()}
    target = targets.get(each.model.lower(), each.model)
    if ":" not in target:
        raise BadInput(
            f"{target} is no published model. Write it as a target, as in timm:{target}."
        )
    return (str(folder / target) if ".py:" in target else target), None


def _observed(each: Measurement, devices: Devices, workload: Workload) -> Observation:
    device = devices[each.device]
    return Observation(each.model, device, each.precision, each.runtime, workload, each.latency_ms)
