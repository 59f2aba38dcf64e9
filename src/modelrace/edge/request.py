"""From what the user asks to rows of projections."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from modelrace.edge import evidence, subjects
from modelrace.edge.hardware import Amount, Device, Devices, Name, Precision, named, read_devices
from modelrace.edge.methods import Methods
from modelrace.edge.projection import GRID_G_PER_KWH, Question, peak_of, project
from modelrace.edge.subjects import Baseline, Subject
from modelrace.errors import BadInput, unknown_name
from modelrace.history.baselines import History
from modelrace.runner.launchers import launchers
from modelrace.spec.targets import user_path
from modelrace.store.layout import Store
from modelrace.store.tables import Row, find_run, run_rows
from modelrace.suite.load import load_suite
from modelrace.suite.spec import Suite

if TYPE_CHECKING:
    import pandas as pd

_Commas = BeforeValidator(
    lambda given: [p.strip() for p in given.split(",")] if isinstance(given, str) else given
)
_Spaced = BeforeValidator(lambda text: str(text).lower().replace("-", " ").replace("_", " "))


class Request(BaseModel):
    devices: Annotated[list[Name], _Commas] = []
    precision: Annotated[list[Precision], _Commas] = []
    runtime: Name | None = None
    method: (
        Annotated[Literal["measured", "calibrated", "roofline", "peak ratio"], _Spaced] | None
    ) = None
    max_latency_ms: Amount | None = None
    grid_intensity: Annotated[float, Field(ge=0, le=1e4)] = GRID_G_PER_KWH
    hardware: Path | None = None
    measurements: Path | None = None
    baseline_device: Name | None = None
    baseline_ms: Amount | None = None
    size_bytes: Annotated[int, Field(ge=1)] | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Request":
        try:
            return cls.model_validate({k: v for k, v in options.items() if v is not None})
        except ValidationError as error:
            first = error.errors()[0]
            flag, rule = str(first["loc"][0]).replace("_", "-"), first["msg"].partition(" ")[2]
            raise BadInput(f"--{flag} {rule}, not '{first['input']}'.") from None

    def table(self) -> Devices:
        return read_devices(self.hardware and user_path(self.hardware))

    def chosen(self) -> list[Device]:
        devices = self.table()
        return named(devices, self.devices or list(devices))


@dataclass(frozen=True)
class Projected:
    question: Question
    tables: list[list[Row]]
    """One for each model and input."""

    @property
    def rows(self) -> list[Row]:
        return [row for table in self.tables for row in table]

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows)


def is_target(text: str | Path | Suite | None) -> bool:
    """A run's id has neither a colon nor a dot."""
    return isinstance(text, Suite | Path) or bool({*(text or "")} & {":", "."})


def run_projection(
    what: str | Path | Suite | None, location: str | Path | None, options: Mapping[str, Any]
) -> Projected:
    """`options` are a Request's, and for a target also a suite's keys."""
    options = {key: value for key, value in options.items() if value is not None}
    request = Request.of({key: options.pop(key, None) for key in Request.model_fields})
    known = {*Request.model_fields, *Suite.model_fields}
    if wrong := [key for key in options if key not in known]:
        raise unknown_name("option", wrong[0], known)
    if not isinstance(what, str | Path | Suite | None):
        raise BadInput(
            f"Give a target such as model.py:Net, or a run, not a {type(what).__name__}."
        )
    with launchers.held():
        return _answer(what, request, Store.at(location), options)


def _answer(
    what: str | Path | Suite | None, request: Request, store: Store, options: Mapping[str, Any]
) -> Projected:
    devices = request.table()
    question = _question(request)
    if options and not is_target(what):
        raise BadInput(f"{', '.join(options)} goes with a target, and not with a run or baseline.")
    suite = load_suite(what, options) if what and is_target(what) else None
    chosen = [] if suite else _stored_or_given(str(what) if what else None, request, store, devices)
    if suite and (request.baseline_device or request.baseline_ms or request.size_bytes):
        raise BadInput("A baseline takes the place of a model. Give one or the other.")
    if suite and request.method == "peak ratio":
        raise BadInput("The peak ratio starts from a latency. Give a run, or --baseline-ms.")
    methods = _methods(request, devices, History(store) if store.exists else None)
    chosen = subjects.built(suite) if suite else chosen
    return Projected(question, [project(each, question, methods) for each in chosen])


def for_report(history: History, rows: Sequence[Row], request: Request, most: int) -> Projected:
    """It measures nothing, so it has no peak ratio for a host that the table lacks."""
    devices = request.table()
    question, methods = _question(request), _methods(request, devices, history)
    chosen = [s for s in subjects.raced(rows, devices, measures_host=False) if s.workload][:most]
    return Projected(question, [project(each, question, methods) for each in chosen])


def _question(request: Request) -> Question:
    precisions = list(dict.fromkeys(request.precision))
    limits = request.grid_intensity, request.max_latency_ms
    return Question(request.chosen(), precisions, request.runtime, request.method, *limits)


def _methods(request: Request, devices: Devices, history: History | None) -> Methods:
    observations = evidence.published(devices)
    if request.measurements:
        file = user_path(request.measurements).absolute()
        observations += evidence.from_file(file, devices, subjects.workload_of)
    observations += evidence.from_store(history, devices) if history else ()
    runtimes = {each.runtime for each in observations}
    if request.runtime and request.runtime not in runtimes:
        raise BadInput(
            f"Nothing was measured with {request.runtime}. Give --measurements, or choose from "
            f"{', '.join(sorted(runtimes))}."
        )
    return Methods(observations)


def _stored_or_given(
    run: str | None, request: Request, store: Store, devices: Devices
) -> list[Subject]:
    if not (request.baseline_device or request.baseline_ms or request.size_bytes):
        if run and not re.fullmatch(r"[0-9a-f-]+", run):
            raise BadInput(f"{run} is neither a run nor a target. Did you mean timm:{run}?")
        run_id = find_run(store, run)
        if found := subjects.raced(run_rows(store, run_id), devices):
            return found
        raise BadInput(f"Run {run_id} measured nothing, so there is nothing to project.")
    if run:
        raise BadInput("A baseline takes the place of a run. Give one or the other.")
    if not (request.baseline_device and request.baseline_ms and len(request.precision) == 1):
        raise BadInput("A baseline needs --baseline-device, --baseline-ms and one --precision.")
    (device,), (precision,) = named(devices, [request.baseline_device]), request.precision
    if not (tops := peak_of(device, precision)[0]):
        raise BadInput(f"No {precision} peak is known for {device.device}. Add it with --hardware.")
    baseline = Baseline(
        request.baseline_ms, precision, request.size_bytes, device.device, lambda: tops
    )
    return [Subject(None, baseline=baseline)]
