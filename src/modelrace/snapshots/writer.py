"""Resolving a model into a snapshot."""

import dataclasses
import json
import tempfile
from pathlib import Path

import torch

from modelrace import units
from modelrace.datasets.samples import Sample
from modelrace.digests import file_digest, key_of
from modelrace.errors import unknown_name
from modelrace.evaluation.sample_parity import sample_outputs
from modelrace.evaluation.tally import Tally
from modelrace.kinds import registry as kinds
from modelrace.kinds.plans import ScoringPlan
from modelrace.kinds.resolve import Observed, Resolved, resolve
from modelrace.models.adapter import as_tensors, main_dtype, output_arrays
from modelrace.models.costs.macs import count_costs
from modelrace.models.costs.memory_traffic import Traffic
from modelrace.models.fallbacks import find_fallback
from modelrace.models.fingerprint import settings_digest
from modelrace.models.sources import huggingface, programs
from modelrace.models.streams import write_stream
from modelrace.models.subnormals import count_subnormals
from modelrace.models.weights import save_weights
from modelrace.snapshots.identity import identity_of
from modelrace.spec.answers import sketch
from modelrace.spec.arrays import write_arrays, write_probe
from modelrace.spec.cases import Case
from modelrace.spec.inspection import CountedWork
from modelrace.spec.parity import Parity
from modelrace.spec.proof import EDGE_MARKER, EdgeTrial
from modelrace.spec.snapshot import (
    CODE_FILE,
    EXAMPLE,
    MODULES_FILE,
    TIMED,
    TIMED_FILE,
    WEIGHTS_FILE,
    Behaviour,
    ModuleCost,
    Scored,
    Snapshot,
)
from modelrace.spec.targets import PROGRAM, callable_in
from modelrace.spec.workload import Workload

# Launchers import these ahead of time, so that eager's load time is the model's own.
_SLOW_IMPORTS = ("torch", "timm", "torchvision", "transformers.modeling_utils")


class SnapshotWriter:
    """Builds the model. `fatal` are the kinds of edge case to leave out."""

    def __init__(self, case: Case, folder: Path, threads: int, fatal: tuple[str, ...]) -> None:
        self._folder, trial = folder, EdgeTrial(folder / EDGE_MARKER, fatal)
        self._resolved = resolved = dataclasses.replace(resolve(case, folder), edge_trial=trial)
        torch.set_num_threads(threads)
        # Before a probe can leave state in it.
        self._structure_digest = settings_digest(resolved.built.model, resolved.code, [])

    def identity(self) -> str | None:
        return identity_of(self._resolved, self._structure_digest, self._folder)

    def write(self) -> Snapshot:
        return _write(self._resolved, self._folder, self._structure_digest)


def _write(resolved: Resolved, folder: Path, structure_digest: str) -> Snapshot:
    case, built, code = resolved.case, resolved.built, resolved.code
    model, kind = built.model, resolved.kind
    observed = kind.observe(resolved, folder)
    probes, behaviour = observed.probes, observed.behaviour
    example, call = probes[EXAMPLE].inputs, observed.call
    modules, compute_precision, workload = _costs(resolved, observed)
    fallback_at = None
    if any("linalg" in op or "cholesky" in op for op in modules[0].uncounted_ops):
        fallback_at = find_fallback(call.bind(model, as_tensors(example)))
    probes, behaviour = kind.open_axes(resolved, observed)
    behaviour = write_stream(model, case, probes, behaviour, folder) if case.states else behaviour
    scored = observed.scored or _plan_scoring(resolved, behaviour, folder)
    kind.plan_shipping(resolved, behaviour, folder).save(folder)

    for index, probe in enumerate(probes):
        write_probe(folder, index, probe.inputs, probe.outputs)
    if observed.timed:
        write_arrays(folder / TIMED_FILE, [array for inputs in observed.timed for array in inputs])
    save_weights(model, folder)
    if case.target.source == "hf":
        huggingface.save_config(model, folder)
    if case.target.source == PROGRAM:
        programs.save_copy(case, folder)
    code.save(folder / CODE_FILE)
    weights_digest = file_digest(folder / WEIGHTS_FILE)
    (folder / MODULES_FILE).write_text(json.dumps([cost.row() for cost in modules]))
    arrays = [array for probe in probes for array in (*probe.inputs, *probe.outputs)]
    parts = [case.target.label, dict(case.args), repr(call), code.digest(), weights_digest]
    parts += [settings_digest(model, code, arrays), case.packages.name if case.packages else ""]
    parts += [kind.name, *map(str, behaviour.axes), *map(str, behaviour.states)]
    lengths = observed.timed_lengths or [inputs[0].shape[-1] for inputs in observed.timed]
    return Snapshot(
        folder=folder,
        case=case,
        fingerprint=key_of(parts),
        code_digest=code.digest(),
        weights_digest=weights_digest,
        weights=built.weights,
        revision=built.revision,
        task=built.task or case.task,
        sequence_length=resolved.preprocessor.sequence_length,
        training_id=built.training_id,
        imports=_imports(resolved),
        weight_dtype=main_dtype(model.parameters()),
        cast_from=built.cast_from,
        compute_precision=compute_precision,
        behaviour=behaviour,
        fallback_at=fallback_at,
        total=modules[0],
        scored=scored,
        kind=kind.name,
        details=observed.details,
        structure_digest=structure_digest,
        has_attention=any("Attention" in cost.kind for cost in modules),
        has_own_nms=any(cost.kind == "GeneralizedRCNNTransform" for cost in modules),
        workload=workload,
        subnormal_weights=count_subnormals(model),
        answers=sketch(probes[TIMED].inputs, probes[TIMED].outputs),
        timed_lengths=tuple(lengths),
        note=observed.note or _advice(resolved),
        windows=observed.windows,
    )


def count_workload(case: Case) -> CountedWork:
    with tempfile.TemporaryDirectory() as folder:
        resolved = resolve(case, Path(folder))
        observed = resolved.kind.observe(resolved, Path(folder))
    workload = _costs(resolved, observed)[2]
    return CountedWork(observed.behaviour.inputs, workload, observed.output_tokens)


def _costs(
    resolved: Resolved, observed: Observed
) -> tuple[tuple[ModuleCost, ...], str, Workload | None]:
    model, example = resolved.built.model, as_tensors(observed.probes[EXAMPLE].inputs)
    traffic = Traffic(model, example, observed.behaviour.batch_size)
    modules, compute_precision = count_costs(model, example, observed.call, traffic)
    return modules, compute_precision, traffic.workload(modules[0])


def _advice(resolved: Resolved) -> str | None:
    others = (kind for kind in kinds.all_kinds() if kind is not resolved.kind)
    return next(filter(None, (kind.advice(resolved) for kind in others)), None)


def _imports(resolved: Resolved) -> tuple[str, ...]:
    target, model = resolved.case.target, resolved.built.model
    if not target.file:
        return target.imports
    # A library that only read the data would count towards eager's memory.
    used = {type(module).__module__.partition(".")[0] for module in model.modules()}
    return tuple(n for n in _SLOW_IMPORTS if n in resolved.imported or n.partition(".")[0] in used)


def _plan_scoring(resolved: Resolved, behaviour: Behaviour, folder: Path) -> Scored | None:
    survey, built = resolved.survey, resolved.built
    if survey is None:
        return None
    kind, metric = resolved.kind, resolved.case.metric
    if metric and not callable_in(metric) and metric not in kind.metrics:
        raise unknown_name(f"metric for {kind.name}:", metric, [*kind.metrics, "file.py:CALLABLE"])
    plan = kind.plan_scoring(resolved, survey, behaviour)
    plan.save(folder)
    _try_metric(resolved, behaviour, plan, next(survey.dataset.samples()))
    planned = resolved.preprocessor
    if plan.preprocessing != planned.settings:
        planned = kind.preprocessor(plan.preprocessing, folder, resolved.case, resolved.code)
    notes = [str(planned)]
    if resolved.preprocessor.settings.get("white_masks"):
        notes.append("white in the masks is class 1")
    if plan.features and not plan.metric:
        notes.append(
            f"{behaviour.outputs[plan.output].name} is taken for features, so it agrees by cosine"
        )
    if plan.threshold is not None:
        reading = "probability" if plan.threshold else "logit"
        notes.append(
            f"its one score is read as a {reading}, and is class 1 over {plan.threshold:g}"
        )
    if plan.labels_matched:
        notes.append(f"labels matched {plan.labels_matched}")
    if cut := resolved.preprocessor.count_cut(survey.dataset.samples()):
        notes.append(f"cut {units.plural(cut, 'longer text')} to fit")
    if survey.digest == built.trained_on:
        notes.append("these are the samples that it was trained on")
    return Scored(
        name=survey.dataset.name,
        digest=survey.digest,
        samples=survey.count,
        metric=Path(plan.metric).name if plan.metric and plan.labelled else None,
        method="; ".join([*notes, *survey.dataset.notes]),
        by_cosine=plan.features,
        classes=len(set(plan.classes.values())) if plan.classes else None,
    )


def _try_metric(resolved: Resolved, behaviour: Behaviour, plan: ScoringPlan, first: Sample) -> None:
    """On one sample, so that a metric that can't work says so before the exports."""
    preprocessor, size = resolved.preprocessor, behaviour.batch_size
    call = resolved.kind.eager_call(behaviour.call, plan.preprocessing)
    tally = Tally(resolved.kind, plan, resolved.code, preprocessor)
    for rows, arguments in preprocessor.batches([first], size):
        inputs = as_tensors([arguments.arrays()[place] for place in call.places])
        with torch.no_grad():
            answers = output_arrays(call.run(resolved.built.model, inputs))
        for number, row in enumerate(rows):
            outputs = sample_outputs(answers, number, size)
            tally.add(row, outputs, outputs, Parity())
