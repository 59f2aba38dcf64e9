"""Choosing calibration samples, and quantising by the first recipe that does well."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

from modelrace.datasets.calibration import Calibration
from modelrace.engines import registry
from modelrace.errors import ChildFailed, ModelraceError, Unsupported
from modelrace.jobs import models as jobs
from modelrace.jobs.exports import quantize_graphs, save_answers, try_quantized
from modelrace.jobs.graphs import engines_by_graph
from modelrace.pipeline.export import export_key, is_portable, length_free_identity
from modelrace.pipeline.records import Entry, Prepared, Run
from modelrace.progress import progress
from modelrace.race import gate
from modelrace.runner import lock
from modelrace.runner.host import available_cores, int8_saturates
from modelrace.runner.launchers import Runtime
from modelrace.spec.exports import Exported, LoadSpec
from modelrace.spec.graphs import DECODER, ENCODER
from modelrace.spec.scores import Trial
from modelrace.spec.settings import DECODER_ONLY, LOW_BIT, UNCALIBRATED, Setting
from modelrace.spec.snapshot import Snapshot
from modelrace.store import artifacts
from modelrace.store.artifacts import Artifact
from modelrace.suite.spec import Suite


def offered_recipes(setting: Setting, snapshot: Snapshot) -> list[str]:
    """Those that suit all its graphs. Several graphs have no calibration samples of their own."""
    if setting.precision not in LOW_BIT:
        return []
    try:
        pairs = engines_by_graph(setting, snapshot)
    except Unsupported:
        return []
    first, *others = (engine.recipes(snapshot) for engine, _ in pairs)
    if [graph.name for _, graph in pairs] == [ENCODER, DECODER]:
        # Smoothing needs samples of the encoder's input alone.
        usable = [recipe for recipe in first if recipe in (*UNCALIBRATED, "smoothed")]
        return [*usable, DECODER_ONLY] if usable and pairs[0][0].quantizes_export else usable
    limits = [*others, UNCALIBRATED] if others else []
    return [recipe for recipe in first if all(recipe in allowed for allowed in limits)]


def needs_calibration(prepared: Prepared, suites: Iterable[Suite]) -> bool:
    snapshot = prepared.snapshot
    if snapshot is None or snapshot.behaviour.no_proof:
        return False
    return any(offered_recipes(s, snapshot) for suite in suites for s in suite.contestants())


def write_calibration(run: Run, prepared: Prepared) -> Prepared:
    """The data is read on every run: only that shows whether it has changed."""
    assert prepared.snapshot
    progress.info("calibrate: %s", prepared.case)
    suites = run.suite.by_pool().values() if run.suite.on_fleet else [run.suite]
    settings = [setting for suite in suites for setting in suite.contestants()]
    quantized = [setting for setting in settings if offered_recipes(setting, prepared.snapshot)]
    try:
        with lock.working(), run.child(prepared.runtime, prepared.log) as child:
            calibrator = child.hold(jobs.start_calibrator, prepared.snapshot)
            model = length_free_identity(prepared.snapshot) or prepared.snapshot.folder.name
            made_from = {"snapshot": model, "samples": calibrator.key()}
            if prepared.snapshot.windows:
                made_from["environment"] = run.environment.id
            made = artifacts.obtain(
                run.store,
                "calibration",
                made_from,
                calibrator.write,
                shared=any(not is_portable(run, setting) for setting in quantized),
            )
    except ChildFailed as error:
        return dataclasses.replace(prepared, calibration_failure=f"calibrate: {error}")
    return dataclasses.replace(prepared, calibration=Calibration(made.folder, **made.facts))


def quantize_entry(
    run: Run, entry: Entry, plain: Entry | None, float_layers: tuple[str, ...] = ()
) -> Entry:
    """`plain` has the fp32 artifact, for an engine that starts from it."""
    assert entry.prepared.snapshot
    offered = offered_recipes(entry.setting, entry.prepared.snapshot)
    recipes = _asked_recipes(run, entry)
    recipes = recipes[:1] if float_layers else recipes  # the one that the layers were ranked by
    if not recipes:
        reason = f"its recipes for this model are {', '.join(offered)}, and none was asked for"
        return entry.stopped("unsupported", reason)
    if failure := entry.prepared.calibration_failure:
        return entry.stopped("failed", failure)
    chosen: Artifact | None = None
    rejected: dict[str, tuple[Artifact, Trial]] = {}
    errors: list[ModelraceError] = []
    for recipe in recipes:
        try:
            with lock.working():
                artifact = _by_recipe(run, entry, recipe, plain, float_layers)
        except (Unsupported, ChildFailed) as error:
            progress.info("quantize: %s by the %s recipe: %s", entry.name, recipe, error)
            errors.append(error)
            continue
        trial = Trial(**artifact.facts["trial"]) if artifact.facts["trial"] else None
        if not trial or _does_well(run, entry, trial):
            chosen = artifact
            break
        said = gate.describe_trial(trial)
        progress.info("quantize: %s by the %s recipe %s", entry.name, recipe, said)
        rejected[recipe] = artifact, trial
    if not (chosen or rejected):
        return entry.stopped_by(errors[0])
    artifact = chosen or max(rejected.values(), key=lambda pair: _merit(pair[1]))[0]
    exported = Exported(**artifact.facts["exported"])
    passed_over = (
        f"in its trial, {recipe} {gate.describe_trial(trial)}"
        for recipe, (_, trial) in rejected.items()
    )
    notes = "; ".join(filter(None, [*passed_over, exported.recipe_notes]))
    exported = dataclasses.replace(exported, recipe_notes=notes)
    if plain and plain.exported:
        origin = plain.exported
        exported = dataclasses.replace(exported, method=origin.method, frozen_at=origin.frozen_at)
    return dataclasses.replace(entry, artifact=artifact, exported=exported)


def _asked_recipes(run: Run, entry: Entry) -> list[str]:
    assert entry.prepared.snapshot
    offered = offered_recipes(entry.setting, entry.prepared.snapshot)
    return [recipe for recipe in run.suite.recipes or offered if recipe in offered]


def _does_well(run: Run, entry: Entry, trial: Trial) -> bool:
    suite, snapshot = run.suite, entry.prepared.snapshot
    if not (snapshot and snapshot.windows and snapshot.is_trained):
        return gate.does_well(trial, suite.least_share, suite.min_agreement)
    agrees = trial.agreement >= suite.least_top_token_agreement
    return agrees and gate.generates_well(trial, suite.most_perplexity)


def _merit(trial: Trial) -> tuple[float, ...]:
    return trial.kept or 0.0, trial.agreement, -trial.error


def _try(run: Run, entry: Entry, folder: Path) -> Trial:
    prepared, calibration = entry.prepared, entry.prepared.calibration
    assert prepared.snapshot
    spec = LoadSpec(entry.setting, prepared.snapshot, folder, available_cores())
    with run.store.scratch() as answers:
        with run.child(entry.runtime, entry.log) as child:
            trial = child.call(try_quantized, spec, calibration, run.tolerance(entry))
            if not (calibration and calibration.scorable):
                return trial
            child.call(save_answers, spec, calibration, answers)
        with run.child(prepared.runtime, entry.log) as child:
            own, eager = child.call(jobs.score_answers, prepared.snapshot, calibration, answers)
    gated = (
        gate.on_score(own, eager, run.suite.least_share) if prepared.snapshot.is_trained else None
    )
    kept = gated.value if gated else None
    if calibration.has_samples:  # only then is the metric's agreement of whole samples
        trial = dataclasses.replace(
            trial, agreement=own.agreement if own.overlap is None else own.overlap
        )
    return dataclasses.replace(trial, score=own.value, eager_score=eager.value, kept=kept)


def _by_recipe(
    run: Run, entry: Entry, recipe: str, plain: Entry | None, float_layers: tuple[str, ...]
) -> Artifact:
    prepared, snapshot = entry.prepared, entry.prepared.snapshot
    assert snapshot
    engine, calibration = registry.get(entry.setting), prepared.calibration
    origin = plain.artifact if plain else None
    # A fleet's artifacts are made before it is known which hosts will take them.
    may_saturate = run.suite.on_fleet or int8_saturates()
    source = origin.folder if origin else None
    job = (snapshot, recipe, source, calibration, float_layers, may_saturate)
    imports = (*(() if origin else snapshot.imports), *engine.quantize_imports)
    # Tried on the CPU, since the host that quantises may lack the device.
    on_cpu = dataclasses.replace(
        entry, setting=dataclasses.replace(entry.setting.as_exported, device="cpu")
    )

    # A generator's trial is slow, and its last recipe has none to make way for.
    is_tried = not (snapshot.windows and recipe == _asked_recipes(run, entry)[-1])

    def build(folder: Path) -> artifacts.Facts:
        progress.info("quantize: %s by the %s recipe", entry.name, recipe)
        runtime = Runtime(imports, packages=prepared.case.packages)
        with run.child(entry.side.runtime(runtime) if entry.side else runtime, entry.log) as child:
            exported = child.call(quantize_graphs, on_cpu.setting, *job, folder)
        trial = None
        if calibration and calibration.real and is_tried:
            trial = dataclasses.asdict(_try(run, on_cpu, folder))
        return {"exported": dataclasses.asdict(exported), "trial": trial}

    made_from = export_key(entry.setting, snapshot, entry.environment(run)) | {
        "recipe": recipe,
        "tried": is_tried,
        "float_layers": list(float_layers),
        "may_saturate": may_saturate,
        "from": origin and origin.digest,
        "calibration": calibration and calibration.folder.name,
        "tolerance": run.tolerance(entry),
    }
    return artifacts.obtain(run.store, entry.setting.engine, made_from, build)
