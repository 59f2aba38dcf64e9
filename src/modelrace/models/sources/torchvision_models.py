"""torchvision: targets, each with the preprocessing that it was trained for."""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from torch import nn

from modelrace.errors import unknown_name
from modelrace.models.sources.built import Built, downloading, weights_label
from modelrace.models.sources.timm_models import imagenet_names
from modelrace.spec.cases import Case
from modelrace.spec.images import ImageSteps


def locate_torchvision(case: Case) -> Callable[[bool], Built]:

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
        """A builder fits its architecture to the named weights, and always loads them."""
        meta = {**weights.meta, "categories": [""] * classes}
        with contextlib.ExitStack() as stack:
            stack.enter_context(_replaced(weights.value, "meta", meta))
            if not fetch:
                stack.enter_context(_replaced(weights, "get_state_dict", lambda **_: {}))
                stack.enter_context(_replaced(nn.Module, "load_state_dict", lambda *_, **__: None))
            elif not own_head:
                stack.enter_context(_replaced(nn.Module, "load_state_dict", load_all_but_the_head))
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
            weights_label(case, own_head),
            shape,
            str(weights) if fetch else None,
            image_steps=steps,
            class_names=lambda: _torchvision_names(categories) if own_head else (),
        )

    return make


def _torchvision_steps(preset: Any) -> ImageSteps:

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


def _torchvision_names(categories: list[str]) -> list[list[str]]:
    if len(categories) != 1000:
        return [[name] for name in categories]
    pairs = zip(categories, imagenet_names({"num_classes": 1000}), strict=True)
    return [[name, *others] for name, others in pairs]


@contextlib.contextmanager
def _replaced(owner: Any, name: str, value: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)
