"""timm: targets, each with the preprocessing that it was trained for."""

import contextlib
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from torch import nn

from modelrace.errors import BadInput, unknown_name
from modelrace.models.sources.built import Built, downloading, weights_label
from modelrace.spec.cases import Case
from modelrace.spec.images import ImageSteps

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
            weights_label(case, own_head),
            (1, case.args.get("in_chans") or steps.channels, *steps.size),
            Path(file).parent.name if isinstance(file, str) else None,
            image_steps=steps,
            class_names=lambda: imagenet_names(model),
        )

    return make


def timm_steps(model: nn.Module) -> ImageSteps | None:
    config = getattr(model, "pretrained_cfg", None)
    if not isinstance(config, dict) or "input_size" not in config:
        return None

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


def imagenet_names(model: Any) -> list[list[str]]:
    """Each class by its WordNet id, its description, and each name in that."""
    from timm.data import ImageNetInfo, infer_imagenet_subset

    subset = infer_imagenet_subset(model)
    if subset is None:
        return []
    info = ImageNetInfo(subset)
    pairs = zip(info.label_names(), info.label_descriptions(), strict=True)
    return [[synset, words, *words.split(", ")] for synset, words in pairs]
