"""Jobs that make an artifact: by exporting, by quantising, or from the user's own export."""

import dataclasses
import shutil
import traceback
from pathlib import Path

from modelrace.datasets.calibration import Calibration
from modelrace.engines.base import QuantizeJob
from modelrace.engines.refusals import refusal_is_unsupported
from modelrace.errors import Unsupported, one_line
from modelrace.jobs.graphs import engines_by_graph, load_session
from modelrace.spec.arrays import write_arrays
from modelrace.spec.exports import Exported, LoadSpec
from modelrace.spec.graphs import DECODER, ENCODER
from modelrace.spec.scores import Trial
from modelrace.spec.settings import DECODER_ONLY, UNCALIBRATED, Setting
from modelrace.spec.snapshot import Snapshot


def export_graph(setting: Setting, snapshot: Snapshot, name: str, folder: Path) -> Exported:
    engine, graph = next(p for p in engines_by_graph(setting, snapshot) if p[1].name == name)
    (own := graph.folder_in(folder)).mkdir(exist_ok=True)
    module = graph.for_export(graph.build())
    with refusal_is_unsupported("export"):
        return engine.export_graph(graph, module, own).inside(own.relative_to(folder))


def quantize_graphs(
    setting: Setting,
    snapshot: Snapshot,
    recipe: str,
    exported: Path | None,
    calibration: Calibration | None,
    float_layers: tuple[str, ...],
    may_saturate: bool,
    folder: Path,
) -> Exported:
    """`exported` is the fp32 artifact, for an engine that starts from it."""
    pairs, parts = engines_by_graph(setting, snapshot), []
    in_float: list[str] = []
    for engine, graph in pairs:
        (own := graph.folder_in(folder)).mkdir(exist_ok=True)
        origin = exported and graph.folder_in(exported)
        if origin and recipe == DECODER_ONLY and graph.name == ENCODER:
            shutil.copytree(origin, own, dirs_exist_ok=True)
            in_float += [str(file.relative_to(folder)) for file in sorted(own.iterdir())]
            continue
        # The samples are the whole model's inputs, which only an encoder shares.
        samples = calibration if graph.name == ENCODER or not pairs[1:] else None
        way, offered = recipe, [each for each in engine.recipes(snapshot) if each in UNCALIBRATED]
        if graph.name == DECODER and recipe not in offered:
            way = offered[0]
        job = QuantizeJob(way, snapshot, graph, origin, samples, float_layers, may_saturate)
        with refusal_is_unsupported("quantise"):
            parts.append(engine.quantize(job, own).inside(own.relative_to(folder)))
    joined = Exported.joined(parts)
    return dataclasses.replace(joined, files=[*in_float, *joined.files], recipe=recipe)


def try_quantized(spec: LoadSpec, calibration: Calibration | None, tolerance: float) -> Trial:
    with refusal_is_unsupported("run"):
        return load_session(spec).trial(calibration, tolerance)


def save_answers(spec: LoadSpec, calibration: Calibration, folder: Path) -> None:
    with refusal_is_unsupported("run"):
        session = load_session(spec)
        for index, inputs in enumerate(calibration.each()):
            write_arrays(folder / f"{index}.npz", session.answer(inputs))


def import_supplied(setting: Setting, snapshot: Snapshot, folder: Path, file: Path) -> Exported:
    """Copy in a user's export. One with no branch in it froze any that the model has."""
    from modelrace.models.adapter import adapt
    from modelrace.models.tracing import trace

    (engine, graph), *others = engines_by_graph(setting, snapshot)
    if others:
        raise Unsupported("this model has several graphs, and a file holds one")
    if file.suffix.lower() not in engine.supplied_suffixes:
        raise Unsupported(f"modelrace can't drive the KV cache in a {file.suffix} file of your own")
    with refusal_is_unsupported("read it"):
        exported, may_branch = engine.import_supplied(file, graph, folder)
    if may_branch:
        return exported
    model, example = adapt(graph, graph.build())
    try:
        return dataclasses.replace(exported, frozen_at=trace(model, example)[1])
    except Exception as error:
        traceback.print_exc()
        remark = (
            f"not checked for a frozen branch, since the model can't be traced: {one_line(error)}"
        )
        return dataclasses.replace(exported, remark=remark)
