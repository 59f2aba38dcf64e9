"""Jobs that compile an artifact for this host, and check a compiled one."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from modelrace.engines import registry
from modelrace.engines.refusals import refusal_is_unsupported
from modelrace.jobs.graphs import load_session, session_of_graphs, sources
from modelrace.parity.tensors import compare
from modelrace.spec.arrays import read_arrays
from modelrace.spec.exports import LoadSpec
from modelrace.spec.settings import Setting
from modelrace.spec.snapshot import TIMED

_INPUTS, _OUTPUTS = "sample-inputs.npz", "sample-outputs.npz"
_REIMPORT_TOLERANCE = 1e-6


def compile_key(setting: Setting, threads: int) -> dict[str, Any]:
    return registry.get(setting).compile_key(threads)


def compile_into(spec: LoadSpec, folder: Path) -> float:
    """Gives the time in ms. What the compiled model answers is kept, for `check_compiled`."""
    graphs, total_ms = {}, 0.0
    with refusal_is_unsupported("compile"):
        for engine, source in sources(spec):
            (own := source.graph.folder_in(folder)).mkdir(exist_ok=True)
            graphs[source.graph.name], compile_ms = engine.compile(source, own)
            total_ms += compile_ms
        inputs = spec.snapshot.inputs(TIMED)
        outputs = session_of_graphs(spec, graphs).answer(inputs)
    np.savez(folder / _INPUTS, *inputs)  # a race on other inputs may reuse this artifact
    np.savez(folder / _OUTPUTS, *outputs)
    return total_ms


def check_compiled(spec: LoadSpec, folder: Path) -> None:
    """Raise unless a compiled artifact loads here and answers as it did when it was compiled."""
    session = load_session(dataclasses.replace(spec, compiled=folder))
    outputs = session.answer(read_arrays(folder / _INPUTS))
    compare(read_arrays(folder / _OUTPUTS), outputs, _REIMPORT_TOLERANCE).require()
