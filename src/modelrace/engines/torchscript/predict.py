"""Running a TorchScript module. This source is copied into a shipped predict.py."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_map

from modelrace.engines.torch_based.predict import runner_of, set_up, to_channels_last
from modelrace.spec.arrays import Runner


def runners(folder: Path, settings: dict[str, Any]) -> Iterator[Runner]:
    set_up(settings)
    if settings["needs_torchvision"]:
        import torchvision  # noqa: F401 - it registers operators that the graph calls
    module = torch.jit.load(folder / "model.pt", settings["device"]).eval()
    if settings["channels_last"]:
        to_channels_last(module)
    if settings["graph"] == "optimize":
        module = torch.jit.optimize_for_inference(module)
    elif settings["graph"] == "freeze":
        module = torch.jit.freeze(module)

    def call(*tensors: torch.Tensor) -> Any:
        slots = {f"<input {index}>": tensor for index, tensor in enumerate(tensors)}
        args, kwargs = tree_map(lambda leaf: slots.get(leaf, leaf), settings["call"])
        return module(*args, **kwargs)

    yield runner_of(call, settings)
