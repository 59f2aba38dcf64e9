"""A child that can build a model, for commands that store nothing."""

import contextlib
import dataclasses
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from modelrace.environments import requirements
from modelrace.errors import BadInput
from modelrace.pipeline.records import runtime_for_building
from modelrace.runner import lock
from modelrace.runner.children import Child
from modelrace.spec import trust
from modelrace.spec.cases import Case
from modelrace.suite.paths import is_elsewhere
from modelrace.suite.spec import Suite


@contextlib.contextmanager
def model_child(suite: Suite, case: Case) -> Iterator[tuple[Child, Case]]:
    """The child, and the case with its requirements and our caller's trust."""
    if any(map(is_elsewhere, suite.settled_models())):
        raise BadInput(
            "This command takes files on this host. Clone or download the model's first."
        )
    with contextlib.ExitStack() as stack:
        with lock.working():
            case = dataclasses.replace(case, trust=trust.current())
            if case.requirements and (needed := requirements.missing(case.requirements)):
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                requirements.install(needed, folder)
                case = dataclasses.replace(case, packages=folder)
            runtime = runtime_for_building(case)
            child = stack.enter_context(Child(runtime, Path(os.devnull), suite.timeout))
        yield child, case
