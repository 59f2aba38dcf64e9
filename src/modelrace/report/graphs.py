"""The graphs that exports keep as text."""

from collections.abc import Sequence

from modelrace.engines.base import GRAPH_FILE
from modelrace.errors import BadInput
from modelrace.store import artifacts
from modelrace.store.layout import Store
from modelrace.store.tables import Row


def graph_rows(store: Store, results: Sequence[Row]) -> list[Row]:
    graphs: dict[str, Row] = {}
    for row in results:
        uri = row["artifact_uri"]
        if uri and (file := artifacts.locate(store, uri) / GRAPH_FILE).is_file():
            labels = {key: row[key] for key in ("model", "input_shapes", "engine", "export_method")}
            graphs[uri] = labels | {"graph": file.read_text(encoding="utf-8")}
    if not graphs:
        raise BadInput("The store holds no graph for this run. The torchscript engine keeps one.")
    return list(graphs.values())
