"""timm and torchvision models, each with the preprocessing that it was trained for."""

import contextlib
import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch import nn

from modelrace.errors import BadInput, unknown_name
from modelrace.models.built import UNTRAINED_HEAD, Built, downloading
from modelrace.suite.cases import Case

if TYPE_CHECKING:
    from modelrace.datasets.images import ImageSteps

_FITS = {"center": "cover", "squash": "stretch", "border": "inside"}


def locate_timm(case: Case) -> Callable[[bool], Built]:
    import timm
    from huggingface_hub import try_to_load_from_cache

    name = case.target.name
    names = {*timm.list_models(), *timm.list_models(include_tags=True)}
    if name not in names:
        raise unknown_name("timm model", name, names)
    wants_pretrained = not (case.random_weights or case.weights)
    if wants_pretrained and not timm.models.get_pretrained_cfg(name).has_weights:
        raise BadInput(f"timm has no pretrained weights for {name}. Add --random-weights.")

    def make(fetch: bool) -> Built:
        if fetch and case.args:
            timm.create_model(name, **case.args)  # or a wrong one would pass for a failed download
        with downloading(case) if fetch else contextlib.nullcontext():
            model = timm.create_model(name, pretrained=fetch, **case.args)
        config, steps = model.pretrained_cfg, timm_steps(model)
        assert steps is not None
        repository = config.get("hf_hub_id") if fetch else None
        file = repository and try_to_load_from_cache(repository, "model.safetensors")
        own_head = getattr(model, "num_classes", None) in (config.get("num_classes"), 0)
        return Built(
            model,
            _label(case, own_head),
            (1, case.args.get("in_chans") or steps.channels, *steps.size),
            Path(file).parent.name if isinstance(file, str) else None,
            image_steps=steps,
            class_names=lambda: _imagenet_names(model),
        )

    return make


def timm_steps(model: nn.Module) -> "ImageSteps | None":
    config = getattr(model, "pretrained_cfg", None)
    if not isinstance(config, dict) or "input_size" not in config:
        return None
    from modelrace.datasets.images import ImageSteps

    channels, height, width = config["input_size"]
    share = config.get("crop_pct") or 0.875
    return ImageSteps(
        size=(height, width),
        resize=(math.floor(height / share), math.floor(width / share)),
        fit=_FITS[config.get("crop_mode") or "center"],
        interpolation=config.get("interpolation") or "bicubic",
        channels=channels,
        mean=tuple(config["mean"]),
        std=tuple(config["std"]),
    )


def locate_torchvision(case: Case) -> Callable[[bool], Built]:
    from unittest import mock

    from torchvision import models

    name = case.target.name
    if name not in models.list_models():
        raise unknown_name("torchvision model", name, models.list_models())
    weights, builder = models.get_model_weights(name).DEFAULT, models.get_model_builder(name)
    steps = _torchvision_steps(weights.transforms())
    shape = (1, 3, *([16] if ".video." in builder.__module__ else []), *steps.size)
    categories = weights.meta.get("categories", [])
    classes = case.args.get("num_classes", len(categories))
    own_head = classes == len(categories)
    load_state_dict = nn.Module.load_state_dict

    def load_all_but_the_head(model: nn.Module, state: dict[str, Any], **_: Any) -> Any:
        shapes = {key: value.shape for key, value in model.state_dict().items()}
        head = {key for key, value in state.items() if shapes.get(key, value.shape) != value.shape}
        return load_state_dict(model, {**state, **{key: model.state_dict()[key] for key in head}})

    def construct(fetch: bool) -> Any:
        with contextlib.ExitStack() as stack:
            stack.enter_context(mock.patch.dict(weights.meta, categories=[""] * classes))
            if not fetch:
                # Naming the weights also changes some architectures, so it can't be left out.
                stack.enter_context(mock.patch.object(type(weights), "get_state_dict"))
                stack.enter_context(mock.patch.object(nn.Module, "load_state_dict"))
            elif not own_head:
                patch = mock.patch.object(nn.Module, "load_state_dict", load_all_but_the_head)
                stack.enter_context(patch)
            return builder(weights=weights, **case.args)

    def make(fetch: bool) -> Built:
        if case.random_weights:
            options = {"weights", "weights_backbone"} & {*inspect.signature(builder).parameters}
            model = builder(**dict.fromkeys(options), **case.args)
        else:
            if fetch and case.args:
                construct(False)  # or a wrong one would pass for a failed download
            with downloading(case) if fetch else contextlib.nullcontext():
                model = construct(fetch)
        return Built(
            model,
            _label(case, own_head),
            shape,
            str(weights) if fetch else None,
            image_steps=steps,
            class_names=lambda: _torchvision_names(categories) if own_head else (),
        )

    return make


def _torchvision_steps(preset: Any) -> "ImageSteps":
    from modelrace.datasets.images import ImageSteps

    if not hasattr(preset, "mean"):  # a detector, which normalises for itself
        return ImageSteps((224, 224), (224, 224))
    # A segmenter's preset keeps each image's proportions, which a static shape can't.
    crop = getattr(preset, "crop_size", None)
    size, resize = crop or preset.resize_size, preset.resize_size
    return ImageSteps(
        size=(size[0], size[-1]),
        resize=(resize[0], resize[-1]),
        fit="cover" if crop and len(resize) == 1 else "stretch",
        interpolation=preset.interpolation.value,
        mean=tuple(preset.mean),
        std=tuple(preset.std),
    )


def _imagenet_names(model: Any) -> list[list[str]]:
    """Each class by its WordNet id, its description, and each name in that."""
    from timm.data import ImageNetInfo, infer_imagenet_subset

    subset = infer_imagenet_subset(model)
    if subset is None:
        return []
    info = ImageNetInfo(subset)
    pairs = zip(info.label_names(), info.label_descriptions(), strict=True)
    return [[synset, words, *words.split(", ")] for synset, words in pairs]


def _torchvision_names(categories: list[str]) -> list[list[str]]:
    if len(categories) != 1000:
        return [[name] for name in categories]
    pairs = zip(categories, _imagenet_names({"num_classes": 1000}), strict=True)
    return [[name, *others] for name, others in pairs]


def _label(case: Case, own_head: bool) -> str:
    return "random" if case.random_weights else "pretrained" if own_head else UNTRAINED_HEAD
