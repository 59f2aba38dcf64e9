"""Building a model from a target."""

import dataclasses
import pkgutil
import random
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.utils._pytree import tree_leaves

from modelrace.errors import BadInput, ModelraceError
from modelrace.models.adapter import main_dtype
from modelrace.models.sources import huggingface, programs, timm_models, torchvision_models
from modelrace.models.sources.built import Built
from modelrace.models.sources.huggingface import FindHubTask
from modelrace.redaction import restored_arguments
from modelrace.spec.cases import Case
from modelrace.spec.targets import BUILTINS, PROGRAM
from modelrace.usercode.importing import UserCode, blame


def check(case: Case, code: UserCode, find_task: FindHubTask) -> None:
    _locate(case, code, find_task, None)


def build(
    case: Case, code: UserCode, find_task: FindHubTask, snapshot: Path | None = None, seed: int = 0
) -> Built:
    """The model in eval mode, on the CPU. Seeded, so that random weights repeat.

    With a snapshot or a checkpoint no weights are downloaded, and the caller loads them.
    """
    make = _locate(case, code, find_task, snapshot)
    seed_everything(seed)
    try:
        built = make(snapshot is None and not case.weights and not case.random_weights)
    except ModelraceError:
        raise
    except Exception as error:
        cause = blame(error, case.target.file)
        wanting = isinstance(error, TypeError) and "argument" in str(error)
        advice = ". Constructor arguments are given as --arg NAME=VALUE" if wanting else ""
        raise BadInput(f"Can't build {case.target.label}: {cause}{advice}") from error
    built = dataclasses.replace(built, model=_uncompiled(built.model))
    programs.allow_eval(built.model)
    built.model.eval()
    built.model.cpu()
    state = tree_leaves(dict(built.model.state_dict(keep_vars=True)))
    if any(isinstance(value, torch.Tensor) and value.is_quantized for value in state):
        raise BadInput(
            f"{case.name} is already quantised. Races are in fp32: give the float model."
        )
    floats = [weight for weight in built.model.parameters() if weight.is_floating_point()]
    if floats and all(weight.dtype != torch.float32 for weight in floats):
        built = dataclasses.replace(built, cast_from=main_dtype(floats))
        built.model.float()
    # Training scripts often lower this, and on recent CPUs that turns fp32 into bf16.
    torch.set_float32_matmul_precision("highest")
    return built


def seed_everything(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def head_argument(case: Case) -> str | None:
    """The constructor argument that sets the number of classes, where that is known."""
    if case.target.source == "hf":
        return "num_labels"
    is_own = case.target.file or case.target.source == PROGRAM
    return None if is_own or str(case.target) == "builtin:tcn" else "num_classes"


def _uncompiled(module: nn.Module) -> nn.Module:
    """Undo torch.compile and DataParallel, or the control would not be plain eager."""
    module = getattr(module, "_orig_mod", module)
    if isinstance(module, nn.DataParallel):
        return _uncompiled(module.module)
    if getattr(module, "_compiled_call_impl", None):
        module._compiled_call_impl = None
    for name, child in list(module.named_children()):
        if (plain := _uncompiled(child)) is not child:
            setattr(module, name, plain)
    return module


def _locate(
    case: Case, code: UserCode, find_task: FindHubTask, snapshot: Path | None
) -> Callable[[bool], Built]:
    """A function that builds the model, and fetches its pretrained weights if told to."""
    case = dataclasses.replace(case, args=restored_arguments(case.args))
    if case.target.file:
        return _own(case, case.target.file, code)
    if case.target.source == "hf":
        return huggingface.locate(case, code, find_task, snapshot)
    if case.target.source == PROGRAM:
        return programs.locate(case, snapshot)
    if case.target.source == "timm":
        return timm_models.locate_timm(case)
    if case.target.source == "torchvision":
        return torchvision_models.locate_torchvision(case)
    kind = pkgutil.resolve_name(BUILTINS[case.target.name])
    steps = getattr(kind, "image_steps", None)
    return lambda _: Built(kind(**case.args), "random", kind.input_shape, image_steps=steps)


def _own(case: Case, file: Path, code: UserCode) -> Callable[[bool], Built]:
    seed_everything(0)  # the file may make its model as it is imported
    factory = code.load(file, case.target.name)
    if isinstance(factory, nn.Module) and case.args:
        raise BadInput(f"{case.target.label} is a model already, so it takes no arguments.")

    def make(_: bool) -> Built:
        model = factory if isinstance(factory, nn.Module) else factory(**case.args)
        if not isinstance(model, nn.Module):
            raise BadInput(
                f"{case.target.label} returned a {type(model).__name__}, not a torch.nn.Module."
            )
        return Built(
            model,
            "own",
            image_steps=timm_models.timm_steps(model),
            class_names=lambda: huggingface.class_names(model),
        )

    return make
