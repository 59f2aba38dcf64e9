"""Resolving a model into a snapshot."""

import json
import sys
from pathlib import Path

import torch

from modelrace.digests import file_digest, key_of
from modelrace.models import sources
from modelrace.models.adapter import as_tensors, main_dtype
from modelrace.models.costs import count_costs
from modelrace.models.fallbacks import find_fallback
from modelrace.models.fingerprint import settings_digest
from modelrace.models.probes import input_shapes, run_probes
from modelrace.models.snapshot import (
    CODE_FILE,
    EXAMPLE,
    MODULES_FILE,
    WEIGHTS_FILE,
    Snapshot,
    write_probe,
)
from modelrace.models.user_code import UserCode
from modelrace.models.weights import save_weights
from modelrace.suite.targets import Case

# Launchers import these ahead of time, so that eager's load time is the model's own.
_SLOW_IMPORTS = ("torch", "timm", "torchvision", "transformers")


def write_snapshot(case: Case, folder: Path, threads: int) -> Snapshot:
    code = UserCode()
    built = sources.build(case, code, fetch_weights=True)
    model = built.model
    torch.set_num_threads(threads)
    probes, behaviour = run_probes(model, case, input_shapes(case, built.input_shape))
    imports = case.target.imports
    if case.target.file:
        imports = tuple(name for name in _SLOW_IMPORTS if name in sys.modules)
    modules, compute_precision = count_costs(model, as_tensors(probes[EXAMPLE].inputs))
    fallback_at = None
    if any("linalg" in op or "cholesky" in op for op in modules[0].uncounted_ops):
        fallback_at = find_fallback(model, as_tensors(probes[EXAMPLE].inputs))

    for index, probe in enumerate(probes):
        write_probe(folder, index, probe.inputs, probe.outputs)
    save_weights(model, folder)
    code.save(folder / CODE_FILE)
    weights_digest = file_digest(folder / WEIGHTS_FILE)
    (folder / MODULES_FILE).write_text(json.dumps([cost.row() for cost in modules]))
    arrays = [array for probe in probes for array in (*probe.inputs, *probe.outputs)]
    parts = [case.target.label, code.digest(), weights_digest, settings_digest(model, code, arrays)]
    return Snapshot(
        folder=folder,
        case=case,
        fingerprint=key_of(parts),
        code_digest=code.digest(),
        weights_digest=weights_digest,
        weights=built.weights,
        revision=built.revision,
        imports=imports,
        weight_dtype=main_dtype(model.parameters()),
        cast_from=built.cast_from,
        compute_precision=compute_precision,
        behaviour=behaviour,
        fallback_at=fallback_at,
        total=modules[0],
    )
