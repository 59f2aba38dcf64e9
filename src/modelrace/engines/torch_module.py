"""Running a torch module under inference mode, for the engines that are one."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from modelrace.engines.base import Labels, Loaded, Source
from modelrace.models.adapter import as_tensors, output_arrays
from modelrace.models.calls import Call
from modelrace.models.snapshot import Arrays

_for_the_life_of_the_process = contextlib.ExitStack()


def loaded(module: Callable[..., Any], source: Source, device: str, call: Call | None) -> Loaded:
    """Without a `call`, the module takes its inputs as one flat row."""
    torch.set_num_threads(source.threads)
    # Entered once: entering it in each call would add microseconds that aren't the model's.
    _for_the_life_of_the_process.enter_context(torch.inference_mode())

    def bound(tensors: Sequence[torch.Tensor]) -> Callable[[], Any]:
        return call.bind(module, tensors) if call else functools.partial(module, *tensors)

    def bind(inputs: Arrays) -> Callable[[], Any]:
        tensors = as_tensors(inputs)
        if source.snapshot.behaviour.mutates_inputs:
            return lambda: bound([tensor.clone() for tensor in tensors])()
        return bound(tensors)

    precision = None if source.supplied else source.snapshot.compute_precision
    return Loaded(Labels(device, torch.get_num_threads(), precision), bind, output_arrays)


def device_of(module: torch.nn.Module) -> str:
    return next((tensor.device.type for tensor in module.parameters()), "cpu")


def devices() -> list[str]:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    count = torch.accelerator.device_count() if accelerator else 0
    return ["cpu", *(f"{accelerator}:{index}" for index in range(count))]
