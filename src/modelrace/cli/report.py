"""modelrace report"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from modelrace.cli import flags, output
from modelrace.errors import BadInput


def report(
    run: str | None = None,
    /,
    *,
    to: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    format: str | None = None,
    graph: bool = False,
    profile: bool = False,
    store: flags.Store = None,
    json: flags.Json = False,
) -> int:
    """Show a stored run again, and write it as a page of HTML.

    Parameters
    ----------
    run
        A run's id, or its start or end. By default, the latest run.
    to
        The file to write, or - for standard output. By default, modelrace-report-RUN.html.
    format
        html, markdown, csv or json. By default, as --to ends. Without --to, all but html print.
    graph
        Print the optimised TorchScript graph instead.
    profile
        Print the operators of a run that was profiled instead.
    """
    from modelrace.report.formats import format_of, rendered
    from modelrace.report.graphs import graph_rows, print_graphs
    from modelrace.report.profiles import print_profiles
    from modelrace.report.terminal import print_results
    from modelrace.spec.targets import user_path
    from modelrace.store.files import write_atomically
    from modelrace.store.layout import Store
    from modelrace.store.tables import find_run, read_table, run_rows
    from modelrace.store.unfinished import last_unfinished

    file = user_path(to) if to not in (None, "-") else None
    form = format_of(format or ("json" if json and not file else None), file)
    if (graph or profile) and (to or format):
        raise BadInput("--graph and --profile print. They don't go with --to or --format.")
    if json and not file and form != "json":
        raise BadInput(f"--json prints rows. Give --to for the {form}.")
    if file and file.is_dir():
        raise BadInput(f"{file} is a folder. Give --to a file.")
    opened = Store.at(store)
    run_id = find_run(opened, run)
    rows = run_rows(opened, run_id)
    if later := None if run else last_unfinished(opened, run_id):
        output.note(f"warning: {later}. The last results are of run {run_id}.")
    if profile:
        operators = read_table(opened, "profiles", run_id).to_pylist()
        if not operators:
            raise BadInput(f"Run {run_id} has no profile. Race it again with --profile.")
        output.print_json(operators) if json else print_profiles(rows, operators)
        return 0
    if graph:
        graphs = graph_rows(opened, rows)
        output.print_json(graphs) if json else print_graphs(graphs)
        return 0
    if to == "-" or (not file and form != "html"):
        print(rendered(opened, rows, form, later), end="")
        return 0
    output.print_json(rows) if json else print_results(rows)
    file = file or Path(f"modelrace-report-{run_id}.html")
    write_atomically(
        file.absolute(), rendered(opened, rows, form, later).encode("utf-8", "replace")
    )
    output.note(f"Wrote {file}")
    return 0
