"""Running a torch module under inference mode, for the engines that are one."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from modelrace.engines.base import Shipped, Source
from modelrace.engines.torch_based import devices
from modelrace.engines.torch_based.predict import (
    pickled_decoders,
    pickled_encoder_decoders,
    pickled_runners,
    to_channels_last,
)
from modelrace.models.adapter import adapt, as_tensors, main_dtype, named_outputs, output_arrays
from modelrace.models.encoder_decoder import own_cache
from modelrace.models.greedy import GreedyDecoder, Step
from modelrace.models.kv_cache import growing_cache, one_pass
from modelrace.models.sequence_decoding import StepDecoder
from modelrace.models.weights import distinct_state
from modelrace.spec.arrays import Arrays
from modelrace.spec.calls import Call
from modelrace.spec.graphs import (
    DecoderGraph,
    EncoderDecoderGraph,
    Labels,
    Loaded,
    LoadedDecoder,
    LoadedEncoderDecoder,
    LoadedGraph,
)
from modelrace.spec.operators import Operator
from modelrace.spec.settings import Setting

HALVES = {"bf16": torch.bfloat16, "fp16": torch.float16}

_for_the_life_of_the_process = contextlib.ExitStack()


def move_model(model: torch.nn.Module, setting: Setting) -> torch.nn.Module:
    """The model on the setting's device, and in its precision if that is a 16-bit float."""
    apply_memory_format(model, setting)
    if setting.is_plain:
        return model
    devices.take(setting)
    # Rounded to 16 bits, rotary frequencies put far tokens at the wrong positions.
    rotary = [(m, m.inv_freq) for m in model.modules() if "inv_freq" in m._buffers]
    model.to(setting.device, HALVES.get(setting.precision))
    for module, frequencies in rotary:
        module.inv_freq = frequencies.to(setting.device)
    return model


def apply_memory_format(model: torch.nn.Module, setting: Setting) -> None:
    if dict(setting.tuned).get("channels_last"):
        to_channels_last(model)


def shipped_settings(source: Source) -> dict[str, Any]:
    half = HALVES.get(source.setting.precision)
    dtype = half and str(half).removeprefix("torch.")
    settings = {"device": source.setting.device, "threads": source.threads, "dtype": dtype}
    return settings | {"tf32": source.setting.precision == "tf32"}


def ship_pickled(source: Source, folder: Path, compiling: dict[str, Any] | None = None) -> Shipped:
    """The model with its code, since it has no export."""
    from modelrace.usercode.pickling import pickle_with_code

    graph, model = source.graph, source.graph.build()
    decoders = {DecoderGraph: pickled_decoders, EncoderDecoderGraph: pickled_encoder_decoders}
    decoder: Any = decoders.get(type(graph))
    model = model if decoder else adapt(graph, model)[0]
    move_model(model, dataclasses.replace(source.setting, device="cpu"))
    needed = pickle_with_code(model, folder / "model.pkl", with_tensors=True)
    settings = shipped_settings(source) | {"compile": compiling}
    return Shipped(decoder or pickled_runners, settings, ["torch", *needed])


def move_inputs(tensors: Sequence[torch.Tensor], setting: Setting) -> list[torch.Tensor]:
    """In two steps, since torch would otherwise cast on the CPU, before it copies."""
    half, moved = HALVES.get(setting.precision), (t.to(setting.device) for t in tensors)
    return [t.to(half) if half and t.is_floating_point() else t for t in moved]


def labels_of(module: torch.nn.Module, source: Source) -> Labels:
    """Read before the module is frozen or packed, which hides its weights."""
    torch.set_num_threads(source.threads)
    setting, weights = source.setting, list(module.parameters())
    # A model with no weights computes where its inputs are put, and in their type.
    samples = weights or move_inputs([torch.zeros(1)], setting)
    device = str(samples[0].device) if ":" in setting.device else samples[0].device.type
    labels = Labels(device, torch.get_num_threads(), source.snapshot.compute_precision)
    if source.supplied:
        return dataclasses.replace(labels, compute_precision=None)
    if setting.precision in ("fp32", "tf32"):
        return labels
    state = distinct_state(module).values()
    return dataclasses.replace(
        labels,
        compute_precision=main_dtype(samples),
        weight_dtype=main_dtype(weights),
        weight_bytes=sum(tensor.numel() * tensor.element_size() for tensor in state),
    )


def wrap_module(
    module: Any, source: Source, labels: Labels, call: Call | None, step: Step | None = None
) -> LoadedGraph:
    """Without a `call`, the module takes its inputs as one flat row.

    A decoder runs with a cache that grows, unless it is given another `step`.
    """
    setting = source.setting
    # Entered once: entering it in each call would add microseconds that aren't the model's.
    _for_the_life_of_the_process.enter_context(torch.inference_mode())
    devices.synchronise(setting)
    ready: LoadedGraph
    if isinstance(source.graph, DecoderGraph):
        decoder = GreedyDecoder(step or growing_cache(module, setting.device))
        ready = LoadedDecoder(labels, decoder, functools.partial(one_pass, module, setting.device))
    elif isinstance(source.graph, EncoderDecoderGraph):
        ready = LoadedEncoderDecoder(labels, StepDecoder(own_cache(module, setting.device)))
    else:
        bind = functools.partial(_bind, module, source, call)
        ready = Loaded(labels, bind, output_arrays, run=functools.partial(_run, bind))
        if setting.device_type != "cpu":
            on_device = functools.partial(_bind_on_device, module, source, call)
            ready = dataclasses.replace(ready, bind_on_device=on_device)
    if labels.device.startswith("cuda") and labels.compute_precision == "fp32":
        computes_in = functools.partial(devices.products_are_in, labels.device)
        ready = dataclasses.replace(ready, computes_in=computes_in)
    return dataclasses.replace(
        ready,
        profile=functools.partial(_profile, setting.device_type),
        peak_device_bytes=functools.partial(devices.peak_bytes, setting),
    )


def _run(bind: Callable[[Arrays, bool], Callable[[], Any]], inputs: Arrays) -> Arrays:
    tensors = (tensor for _, tensor in named_outputs(bind(inputs, False)()))
    return [(t.float() if t.dtype in HALVES.values() else t).numpy() for t in tensors]


def _bind(
    module: Any, source: Source, call: Call | None, inputs: Arrays, copies: bool = True
) -> Callable[[], Any]:
    setting = source.setting
    tensors = as_tensors(inputs) if copies else [*map(torch.from_numpy, inputs)]
    mutates = source.graph.mutates_inputs

    def bound(given: Sequence[torch.Tensor]) -> Callable[[], Any]:
        return call.bind(module, given) if call else functools.partial(module, *given)

    def fresh() -> Sequence[torch.Tensor]:
        return [tensor.clone() for tensor in tensors] if mutates else tensors

    def round_trip() -> list[torch.Tensor]:
        """From the host's memory and back to it, as the other runtimes are timed."""
        result = bound(move_inputs(fresh(), setting))()
        outputs = [tensor.cpu() for _, tensor in named_outputs(result)]
        devices.synchronise(setting)
        return outputs

    if setting.device_type != "cpu":
        return round_trip
    if setting.precision in HALVES:
        return lambda: bound(move_inputs(fresh(), setting))()
    return (lambda: bound(fresh())()) if mutates else bound(tensors)


def _bind_on_device(
    module: Any, source: Source, call: Call | None, inputs: Arrays
) -> Callable[[], None]:
    tensors = move_inputs(as_tensors(inputs), source.setting)

    def compute() -> None:
        given = [tensor.clone() for tensor in tensors] if source.graph.mutates_inputs else tensors
        (call.bind(module, given) if call else functools.partial(module, *given))()
        devices.synchronise(source.setting)

    return compute


def _profile(kind: str, call: Callable[[], object], trace: Path) -> list[Operator]:
    from modelrace.engines.torch_based.profiler import profile

    return profile(kind, call, trace)
