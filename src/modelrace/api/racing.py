"""Racing, training and inspecting models."""

import contextlib
import dataclasses
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modelrace.api.in_memory import as_files, label_of
from modelrace.errors import BadInput, ChildFailed
from modelrace.jobs import models as jobs
from modelrace.pipeline.capacity import missing_library
from modelrace.pipeline.export import import_exporters
from modelrace.pipeline.first_lines import check_first_lines
from modelrace.pipeline.model_child import model_child
from modelrace.progress import progress
from modelrace.redaction import with_variables_named
from modelrace.report.screen import show_progress
from modelrace.runner import lock
from modelrace.runner.children import Child
from modelrace.runner.host import available_cores
from modelrace.runner.importing import without_full_collections
from modelrace.runner.launchers import Runtime, launchers
from modelrace.runner.telemetry import NO_TELEMETRY
from modelrace.spec import trust
from modelrace.spec.inspection import Inspection
from modelrace.store.files import nearest_existing
from modelrace.store.layout import Store
from modelrace.store.tables import Row, to_table
from modelrace.store.unfinished import failure_noted
from modelrace.suite.load import load_suite
from modelrace.suite.paths import is_elsewhere
from modelrace.suite.spec import Suite

if TYPE_CHECKING:
    import pandas as pd


def run(
    target: str | Path | Suite | object,
    *,
    store: str | Path | None = None,
    allow_pickle: bool = False,
    trust_remote_code: bool = False,
    **options: Any,
) -> "pd.DataFrame":
    """Race a model, or a suite of them, and store the results. Gives a row for each contestant.

    `target` may be an nn.Module that is in memory, `inputs` tensors, and `data` a Dataset, a
    DataLoader or a DataFrame. They are copied, and left as they are.
    `options` are a suite's keys, such as `engines=["openvino"]` or `batch_size=[1, 8]`.
    `allow_pickle` and `trust_remote_code` let a checkpoint or a Hub model run code of its own.
    A contestant's failure is a row. A wrong request raises BadInput.
    """
    opened, label = Store.at(store), label_of(target)
    if (ipython := sys.modules.get("IPython")) and ipython.get_ipython():
        show_progress()
    with failure_noted(opened, label), trust.granted(allow_pickle, trust_remote_code):
        suite = load_suite(*as_files(target, options, opened))
        rows = race_suite(suite, opened)

    # Only now, so that they don't delay the start of every race.
    from modelrace.report.notebook import shown_as
    from modelrace.report.summary import summaries
    from modelrace.selection.summary import closing_summaries

    frame = to_table("results", rows).to_pandas()
    return shown_as(frame, [*summaries(rows), *closing_summaries(rows, suite)])


def race_suite(suite: Suite, store: Store) -> list[Row]:
    suite.contestants()  # a broken plug-in is reported before anything starts
    if suite.objective == "capacity" and not suite.on_fleet and (problem := missing_library()):
        raise BadInput(f"--objective {problem}.")
    with _ready_for_flows(suite, lambda: import_exporters(suite, store)):
        from modelrace.flows.race import race

        return race(_without_secrets(suite), store.address)


def train_model(suite: Suite, store: Store, out: Path) -> list[Row]:
    """Train the suite's one model, and write its weights to `out`. Gives a row for each epoch."""
    if len(suite.models) > 1:
        raise BadInput("train takes one model, and this suite has several.")
    if not suite.cases()[0].recipe:
        raise BadInput("Training needs data. Give --data, or train.data in a suite.")
    folder = nearest_existing(out.parent)
    if out.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise BadInput(f"Can't write {out}. Give --out a file in a folder that you can write to.")
    with _ready_for_flows(suite):
        from modelrace.flows.training import training

        return training(_without_secrets(suite), str(out), store.address)


def race_twins(suite: Suite, store: Store) -> list[Row]:
    with _ready_for_flows(suite):
        from modelrace.flows.noise import noise

        return noise(suite, store.address)


def inspect_model(suite: Suite, depth: int | None) -> Inspection:
    case, *others = suite.cases()
    threads, *more = suite.threads or [available_cores()]
    if others or more:
        raise BadInput("inspect takes one model at one batch size and thread count, not a sweep.")
    progress.info("inspect: %s", case)
    with model_child(suite, case) as (child, case):
        with lock.working():
            inspector = child.hold(jobs.start_inspector, case, threads)
        with lock.timing():
            return inspector.measure(depth)


def _without_secrets(suite: Suite) -> Suite:
    """Prefect stores a flow's parameters. A fleet's hosts couldn't restore the secrets."""
    models = [model.model_dump(exclude_none=True) for model in suite.settled_models()]
    named = [m | {"args": with_variables_named(m["args"])} if "args" in m else m for m in models]
    return suite if suite.on_fleet or named == models else suite.with_models(named)


@contextlib.contextmanager
def _ready_for_flows(suite: Suite, meanwhile: Callable[[], None] = lambda: None) -> Iterator[None]:
    os.environ.update(NO_TELEMETRY)  # Prefect reads these as it is imported
    check_first_lines(suite)
    progress.info("checking the model")
    with launchers.held(), contextlib.ExitStack() as stack:
        with lock.working(), without_full_collections():
            # It imports the model's libraries while we import Prefect and its server starts.
            launchers.get(Runtime(suite.cases()[0].target.imports))
            from modelrace.orchestration.server import prefect_api

            def while_the_server_starts() -> None:
                importlib.import_module("modelrace.flows.race")
                _check_targets(suite)
                meanwhile()

            needed_for = "run --fleet" if suite.on_fleet else None
            stack.enter_context(prefect_api(while_the_server_starts, needed_for))
        yield


def _check_targets(suite: Suite) -> None:
    # One with requirements or files elsewhere can't be imported until the flow has got them.
    for case in (
        m.cases()[0] for m in suite.settled_models() if not (m.requirements or is_elsewhere(m))
    ):
        case = dataclasses.replace(case, trust=trust.current())
        # A crash here happens again in prepare, which turns it into rows and a log.
        with (
            contextlib.suppress(ChildFailed),
            Child(Runtime(case.target.imports), Path(os.devnull), suite.timeout) as child,
        ):
            child.call(jobs.check_target, case)
