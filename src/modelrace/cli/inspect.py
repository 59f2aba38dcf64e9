"""modelrace inspect"""

from modelrace.cli import flags, output
from modelrace.errors import BadInput


def inspect(
    target: flags.Target,
    /,
    *,
    depth: int | None = None,
    top: int | None = None,
    model: flags.Model = flags.Model(),  # noqa: B008 - it is frozen
    inputs: str | None = None,
    data: str | None = None,
    batch_size: str | None = None,
    threads: str | None = None,
    json: flags.Json = False,
) -> int:
    """Show a model's inputs and outputs, and each module's parameters, MACs and latency.

    Parameters
    ----------
    depth
        How many levels of modules to show: 2 by default, or all of them with --top.
    top
        Show only this many modules: the slowest, among the innermost within the depth.
    inputs
        Example inputs: an .npz or .safetensors file, or file.py:CALLABLE.
    data
        A dataset to take example inputs from.
    batch_size
        Replaces the first axis of every input.
    threads
        By default, the cores that are available.
    """
    if depth is not None and depth < 0:
        raise BadInput(f"--depth must be 0 or more, not {depth}.")
    if top is not None and top < 1:
        raise BadInput(f"--top must be 1 or more, not {top}.")

    from modelrace.api.racing import inspect_model
    from modelrace.report.modules import module_rows, print_inspection

    options = {"inputs": inputs, "data": data, "batch_size": batch_size, "threads": threads}
    if depth is None and top is None:
        depth = 2
    with model.trusted():
        inspection = inspect_model(model.suite(target, options), depth)
    rows = module_rows(inspection, top)
    if json:
        output.print_json(rows)
    else:
        print_inspection(inspection, rows)
    return 0
