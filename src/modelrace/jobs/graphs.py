"""Where engines meet kinds: each of a model's graphs goes to its engine, and back to its kind."""

import functools
from collections.abc import Mapping
from typing import Any

from modelrace.engines import registry
from modelrace.engines.base import Engine, Source
from modelrace.kinds import registry as kinds
from modelrace.kinds.session import Session
from modelrace.spec.exports import LoadSpec
from modelrace.spec.graphs import Graph, LoadedGraph
from modelrace.spec.settings import LOW_BIT, Setting
from modelrace.spec.snapshot import Snapshot


def engines_by_graph(setting: Setting, snapshot: Snapshot) -> list[tuple[Engine, Graph]]:
    """Raises Unsupported if the engine can't run one of them."""
    engine = registry.get(setting)
    graphs = (part for whole in kinds.graphs_of(snapshot).values() for part in engine.parts(whole))
    return [(engine.for_graph(graph), graph) for graph in graphs]


def sources(spec: LoadSpec) -> list[tuple[Engine, Source]]:
    found = []
    for engine, graph in engines_by_graph(spec.setting, spec.snapshot):
        artifact = graph.folder_in(spec.artifact) if engine.export_task else spec.artifact
        folders: dict[str, Any] = {
            "artifact": artifact,
            "compiled": spec.compiled and graph.folder_in(spec.compiled),
        }
        found.append((engine, Source(**(vars(spec) | folders), graph=graph)))
    return found


def session_of_graphs(spec: LoadSpec, graphs: Mapping[str, LoadedGraph]) -> Session:
    compare = functools.partial(kinds.get(spec.snapshot.kind).compare, spec.snapshot)
    session = kinds.session_of(spec.snapshot)
    return session(spec.snapshot, graphs, compare, spec.setting.precision in LOW_BIT)


def load_session(spec: LoadSpec) -> Session:
    loaded = {source.graph.name: engine.load(source) for engine, source in sources(spec)}
    return session_of_graphs(spec, loaded)
