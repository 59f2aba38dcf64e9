"""Jobs that write the engine's and the kind's files into a shipped folder."""

import dataclasses
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from modelrace.engines import registry
from modelrace.jobs.graphs import sources
from modelrace.kinds import registry as kinds
from modelrace.spec.exports import Exported, LoadSpec
from modelrace.spec.shipping import Definition, ShippedGraph, ShippedKind
from modelrace.spec.snapshot import Snapshot


def ship_graphs(
    spec: LoadSpec, exported: Exported, compiled_for: Mapping[str, Any] | None, folder: Path
) -> dict[str, ShippedGraph]:
    for name in exported.files if registry.get(spec.setting).export_task else ():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(spec.artifact / name, folder / name)
    graphs = {}
    for engine, source in sources(spec):
        (own := source.graph.folder_in(folder)).mkdir(exist_ok=True)
        shipped = engine.ship(dataclasses.replace(source, compiled_for=compiled_for), own)
        graphs[source.graph.name] = ShippedGraph(
            Definition.of(shipped.runners),
            shipped.settings,
            tuple(shipped.requirements),
            tuple(str(own.relative_to(folder) / name) for name in shipped.optional_files),
            shipped.fixed_cache,
        )
    return graphs


def ship_kind(snapshot: Snapshot, folder: Path, fixed_cache: bool) -> ShippedKind:
    return kinds.get(snapshot.kind).ship(snapshot, folder, fixed_cache)
