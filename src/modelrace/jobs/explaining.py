"""The job that finds which parts of a model are to blame for a contestant's error."""

from typing import cast

from modelrace.errors import Unsupported
from modelrace.jobs.graphs import sources
from modelrace.spec.arrays import Arrays
from modelrace.spec.blame import Explanation
from modelrace.spec.exports import LoadSpec
from modelrace.spec.graphs import DecoderGraph, EncoderDecoderGraph, Loaded
from modelrace.spec.settings import LOW_BIT
from modelrace.spec.snapshot import TIMED


def explain(spec: LoadSpec, failing: Arrays | None, tolerance: float) -> Explanation:
    from modelrace.explain.artifacts import blame_in_artifact
    from modelrace.explain.bench import Bench
    from modelrace.explain.calls import ModuleCall
    from modelrace.explain.layers import rank_layers
    from modelrace.explain.modules import blame_modules
    from modelrace.models.adapter import as_tensors

    (engine, source), *others = sources(spec)
    if others or isinstance(source.graph, DecoderGraph | EncoderDecoderGraph):
        raise Unsupported("explain takes models that are one graph and one call, unlike this one")
    if not engine.export_task:
        raise Unsupported(f"{spec.setting.engine} has no export to explain")
    snapshot, model = spec.snapshot, source.graph.build()

    def called_on(inputs: Arrays) -> ModuleCall:
        return ModuleCall("", model, *source.graph.call.filled(as_tensors(inputs)), None)

    if spec.setting.precision in LOW_BIT:
        typical = [called_on(snapshot.inputs(probe)) for probe in snapshot.behaviour.typical]
        return rank_layers(typical, Bench(spec))
    inputs = failing or snapshot.inputs(TIMED)
    if not spec.supplied:
        return blame_modules(called_on(inputs), Bench(spec), tolerance)
    if (tensors := engine.intermediate_values(source, inputs)) is None:
        raise Unsupported(f"modelrace can't look inside your own {spec.setting.engine} export")
    loaded = cast(Loaded, engine.load(source))
    outputs = loaded.read(loaded.bind(inputs)())
    return blame_in_artifact(called_on(inputs), tensors, outputs, tolerance, failing is not None)
