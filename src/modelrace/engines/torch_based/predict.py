"""Running a torch module. This source is copied into a shipped predict.py."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from modelrace.models.encoder_decoder import own_cache
from modelrace.models.greedy import GreedyDecoder
from modelrace.models.kv_cache import growing_cache
from modelrace.models.sequence_decoding import StepDecoder
from modelrace.spec.arrays import Arrays, Runner


def set_up(settings: dict[str, Any]) -> None:
    torch.set_num_threads(settings["threads"])
    tf32 = settings.get("tf32", False)
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = tf32


def runner_of(module: Callable[..., Any], settings: dict[str, Any]) -> Runner:
    half = settings["dtype"] and getattr(torch, settings["dtype"])

    def run(inputs: Arrays) -> Arrays:
        tensors = [torch.tensor(array, device=settings["device"]) for array in inputs]
        with torch.inference_mode():
            result = module(*(t.to(half) if half and t.is_floating_point() else t for t in tensors))
        outputs = [torch.as_tensor(leaf) for leaf in tree_leaves(result) if leaf is not None]
        return [(t.float() if t.dtype == half else t).numpy(force=True).copy() for t in outputs]

    return run


def to_channels_last(model: torch.nn.Module) -> None:
    """A convolution whose weights are channels-last takes inputs of either layout."""
    for weight in model.parameters():
        if weight.ndim == 4:
            weight.data = weight.data.contiguous(memory_format=torch.channels_last)


def unpickled(folder: Path, settings: dict[str, Any]) -> Any:
    set_up(settings)
    return torch.load(folder / "model.pkl", weights_only=False).to(settings["device"])


def pickled_runners(folder: Path, settings: dict[str, Any]) -> Iterator[Runner]:
    module = unpickled(folder, settings)
    if settings["compile"]:
        module.model = torch.compile(module.model, **settings["compile"])
    yield runner_of(module, settings)


def pickled_decoders(folder: Path, settings: dict[str, Any]) -> Iterator[GreedyDecoder]:
    step = growing_cache(unpickled(folder, settings), settings["device"])
    yield GreedyDecoder(torch.inference_mode()(step))


def pickled_encoder_decoders(folder: Path, settings: dict[str, Any]) -> Iterator[StepDecoder]:
    yield StepDecoder(own_cache(unpickled(folder, settings), settings["device"]))
