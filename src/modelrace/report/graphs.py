"""The graphs that exports keep as text."""

from collections.abc import Sequence

from modelrace import units
from modelrace.errors import BadInput
from modelrace.spec.exports import GRAPH_FILE
from modelrace.store import artifacts
from modelrace.store.layout import Store
from modelrace.store.tables import Row


def graph_rows(store: Store, results: Sequence[Row]) -> list[Row]:
    graphs: dict[str, Row] = {}
    for row in results:
        uri = row["artifact_uri"]
        if uri and (graph := store.read(artifacts.locate(store, uri) / GRAPH_FILE)):
            labels = {key: row[key] for key in ("model", "input_shapes", "engine", "export_method")}
            graphs[uri] = labels | {"graph": graph.decode()}
    if not graphs:
        raise BadInput("The store holds no graph for this run. The torchscript engine keeps one.")
    return list(graphs.values())


def print_graphs(graphs: Sequence[Row]) -> None:
    for row in graphs:
        shapes = units.shapes(row["input_shapes"])
        print(f"# {row['model']}, input {shapes}, {row['engine']} by {row['export_method']}")
        print(row["graph"])
