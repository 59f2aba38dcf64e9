"""modelrace doctor"""

import tempfile

from modelrace.cli import flags, output
from modelrace.errors import BadInput
from modelrace.spec.settings import CONTROL


def doctor(
    *,
    noise: bool = False,
    model: str | None = None,
    engine: str | None = None,
    input_shape: flags.InputShape = None,
    store: flags.Store = None,
    json: flags.Json = False,
) -> int:
    """Check the engines, devices, versions and store.

    Parameters
    ----------
    noise
        Instead, race two identical contestants, and report how far apart they come out.
    model
        The target that --noise races (builtin:tcn).
    engine
        The engine that --noise races (eager).
    """
    if noise:
        return _noise(model or "builtin:tcn", engine or CONTROL, input_shape, json)
    if model or engine or input_shape:
        raise BadInput("--model, --engine and --input-shape go with --noise.")

    from modelrace.pipeline.health import health_rows
    from modelrace.report import terminal

    rows = health_rows(store)
    (output.print_json if json else terminal.print_rows)(rows)
    return int(any(row["status"] == "failed" for row in rows))


def _noise(model: str, engine: str, input_shape: list[str] | None, json: bool) -> int:
    from modelrace.api.racing import race_twins
    from modelrace.report.verdict import noise_summary
    from modelrace.store.layout import Store
    from modelrace.suite.load import load_suite

    suite = load_suite(model, {"engines": [engine], "input_shape": input_shape})
    # A store of its own: these rows are no part of any model's history.
    with tempfile.TemporaryDirectory(prefix="modelrace-noise-") as folder:
        rows = race_twins(suite, Store.at(folder))
    if json:
        output.print_json(rows)
    else:
        print(noise_summary(rows))
    return int(any(row["status"] != "ok" for row in rows))
