"""Building a model from a target: timm, torchvision, a built-in or the user's own file."""

import contextlib
import dataclasses
import inspect
import pkgutil
import random
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils._pytree import tree_leaves

from modelrace.errors import BadInput, ChildFailed, ModelraceError, one_line, unknown_name
from modelrace.models.adapter import main_dtype
from modelrace.models.user_code import UserCode
from modelrace.suite.targets import BUILTINS, Case


@dataclass(frozen=True)
class Built:
    model: nn.Module
    weights: str
    input_shape: tuple[int, ...] | None = None
    revision: str | None = None
    cast_from: str | None = None


def check(case: Case) -> None:
    """Refuse a model that doesn't exist, without building or downloading it."""
    _locate(case, UserCode())


def build(case: Case, code: UserCode, fetch_weights: bool) -> Built:
    """The model in eval mode, on the CPU. Seeded, so that random weights repeat.

    With `fetch_weights` off nothing is downloaded, and the caller loads the snapshot's weights.
    """
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)
    built = _locate(case, code)(fetch_weights)
    built = dataclasses.replace(built, model=_uncompiled(built.model))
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


def blame(error: BaseException, file: Path | None) -> str:
    """An exception in one line, with the place in the user's folder that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [
        f" ({Path(frame.filename).name}, line {frame.lineno})"
        for frame in frames
        if file and Path(frame.filename).parent == file.parent
    ]
    return one_line(error) + "".join(places[-1:])


def _uncompiled(module: nn.Module) -> nn.Module:
    """Undo torch.compile, or the control would be inductor under eager's name."""
    module = getattr(module, "_orig_mod", module)
    if getattr(module, "_compiled_call_impl", None):
        module._compiled_call_impl = None
    for name, child in list(module.named_children()):
        if (plain := _uncompiled(child)) is not child:
            setattr(module, name, plain)
    return module


def _locate(case: Case, code: UserCode) -> Callable[[bool], Built]:
    if case.target.file:
        return _own(case, case.target.file, code)
    return {"builtin": _builtin, "timm": _timm, "torchvision": _torchvision}[case.target.source](
        case
    )


def _builtin(case: Case) -> Callable[[bool], Built]:
    kind = pkgutil.resolve_name(BUILTINS[case.target.name])
    return lambda _: Built(kind(), "random", kind.input_shape)


def _timm(case: Case) -> Callable[[bool], Built]:
    import timm
    from huggingface_hub import try_to_load_from_cache

    name = case.target.name
    names = {*timm.list_models(), *timm.list_models(include_tags=True)}
    if name not in names:
        raise unknown_name("timm model", name, names)
    if not case.random_weights and not timm.models.get_pretrained_cfg(name).has_weights:
        raise BadInput(f"timm has no pretrained weights for {name}. Add --random-weights.")

    def make(fetch_weights: bool) -> Built:
        pretrained = fetch_weights and not case.random_weights
        with _downloading(case) if pretrained else contextlib.nullcontext():
            model = timm.create_model(name, pretrained=pretrained)
        repository = model.pretrained_cfg.get("hf_hub_id") if pretrained else None
        file = repository and try_to_load_from_cache(repository, "model.safetensors")
        revision = Path(file).parent.name if isinstance(file, str) else None
        return Built(model, _label(case), (1, *model.pretrained_cfg["input_size"]), revision)

    return make


def _torchvision(case: Case) -> Callable[[bool], Built]:
    from unittest import mock

    from torchvision import models

    name = case.target.name
    if name not in models.list_models():
        raise unknown_name("torchvision model", name, models.list_models())
    weights = models.get_model_weights(name).DEFAULT
    height, *rest = getattr(weights.transforms(), "crop_size", [224])
    frames = [16] if ".video." in models.get_model_builder(name).__module__ else []
    shape = (1, 3, *frames, height, *(rest or [height]))

    def make(fetch_weights: bool) -> Built:
        if case.random_weights:
            accepted = inspect.signature(models.get_model_builder(name)).parameters
            options = dict.fromkeys({"weights", "weights_backbone"} & {*accepted})
            return Built(models.get_model(name, **options), "random", shape)
        with contextlib.ExitStack() as stack:
            if fetch_weights:
                stack.enter_context(_downloading(case))
            else:
                # Naming the weights also changes some architectures, so it can't be left out.
                stack.enter_context(mock.patch.object(type(weights), "get_state_dict"))
                stack.enter_context(mock.patch.object(nn.Module, "load_state_dict"))
            return Built(models.get_model(name, weights=weights), "pretrained", shape, str(weights))

    return make


def _own(case: Case, file: Path, code: UserCode) -> Callable[[bool], Built]:
    try:
        module = code.import_file(file)
    except Exception as error:
        raise BadInput(f"Can't import {file.name}: {blame(error, file)}") from error
    factory: Any = module
    for part in case.target.name.split("."):
        if not hasattr(factory, part):
            names = [name for name, value in vars(factory).items() if callable(value)]
            raise unknown_name(f"name in {file.name}:", part, names)
        factory = getattr(factory, part)

    def make(_: bool) -> Built:
        try:
            model = factory if isinstance(factory, nn.Module) else factory()
        except Exception as error:
            raise BadInput(f"Can't build {case.target.label}: {blame(error, file)}") from error
        if not isinstance(model, nn.Module):
            raise BadInput(
                f"{case.target.label} returned a {type(model).__name__}, not a torch.nn.Module."
            )
        return Built(model, "own")

    return make


def _label(case: Case) -> str:
    return "random" if case.random_weights else "pretrained"


@contextlib.contextmanager
def _downloading(case: Case) -> Iterator[None]:
    try:
        yield
    except ModelraceError:
        raise
    except Exception as error:
        raise ChildFailed(
            f"can't get the pretrained weights of {case.target} ({one_line(error)}). "
            "Check the network, or add --random-weights"
        ) from error
