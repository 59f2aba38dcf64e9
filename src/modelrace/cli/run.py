"""modelrace run"""

from typing import Annotated

from cyclopts import Parameter

from modelrace.cli import flags, output
from modelrace.errors import StoreError


def run(
    target: flags.Target,
    /,
    *,
    engines: str | None = None,
    batch_size: str | None = None,
    input_shape: flags.InputShape = None,
    threads: str | None = None,
    random_weights: flags.RandomWeights = False,
    tolerance: str | None = None,
    budget: str | None = None,
    runs: str | None = None,
    warmup: str | None = None,
    timeout: str | None = None,
    name: str | None = None,
    overrides: Annotated[list[str] | None, Parameter(name="--set")] = None,
    store: flags.Store = None,
    json: flags.Json = False,
) -> int:
    """Export a model, prove the exports right, race them and store the results.

    Parameters
    ----------
    engines
        A comma list of torchscript, executorch and openvino; all by default. Eager always runs.
    batch_size
        Batch sizes to sweep, as in 1,8.
    threads
        Thread counts to sweep, as in 1,2. By default, the cores that are available.
    tolerance
        The largest difference from eager, relative to the output's scale (1e-4).
    budget
        Seconds of timing for each contestant (5).
    runs
        Time exactly this many calls of each contestant, at least 4, whatever the budget.
    warmup
        Warm each process with this many calls, and not until it is stable.
    timeout
        Seconds that any one step of a child process may take (600).
    name
        The model's name in results.
    overrides
        KEY=VALUE: override a key of the suite. Repeat it for each key.
    """
    from modelrace.suite.load import load_suite

    options = {
        "engines": engines,
        "batch_size": batch_size,
        "input_shape": input_shape,
        "threads": threads,
        "random_weights": random_weights or None,
        "tolerance": tolerance,
        "budget": budget,
        "runs": runs,
        "warmup": warmup,
        "timeout": timeout,
        "name": name,
    }
    suite = load_suite(target, options, overrides or ())

    from modelrace.api import race_suite
    from modelrace.report.terminal import print_results
    from modelrace.report.verdict import shortfalls
    from modelrace.store.layout import Store

    show = output.print_json if json else print_results
    opened = Store.at(store)
    try:
        rows = race_suite(suite, opened)
    except StoreError as error:
        if error.unsaved_rows:
            show(error.unsaved_rows)
        raise
    show(rows)
    output.note(f"Stored as run {rows[0]['run_id']} in {opened.root}")
    if reasons := shortfalls(rows, suite.engines or ()):
        output.note(f"Exit code 1: {'; '.join(reasons)}.")
    return int(bool(reasons))
