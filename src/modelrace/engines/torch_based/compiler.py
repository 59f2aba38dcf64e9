"""torch.compile for the engines that use it: compiled once a host, and never silently eager."""

import functools
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import torch
from torch._dynamo import exc
from torch._dynamo.utils import counters
from torch._inductor import config

from modelrace.engines.base import Source
from modelrace.engines.torch_based import modules
from modelrace.errors import Unsupported
from modelrace.models.greedy import GreedyDecoder, fixed_steps
from modelrace.models.kv_cache import FixedCache, on_arrays
from modelrace.runner.protocol import scratch
from modelrace.spec.graphs import DecoderGraph, Labels, Loaded, LoadedGraph
from modelrace.spec.settings import Setting
from modelrace.spec.snapshot import TIMED

_KERNELS = "kernels"


def key(setting: Setting, threads: int) -> dict[str, Any]:
    device = setting.device
    if setting.device_type in ("cuda", "xpu"):
        device += f" {torch.get_device_module(setting.device_type).get_device_name(setting.device)}"
    variables = {k: v for k, v in os.environ.items() if k.startswith("TORCHINDUCTOR_")}
    variables.pop("TORCHINDUCTOR_CACHE_DIR", None)
    return {"torch": torch.__version__, "device": device, "threads": threads, **variables}


def keep_kernels_in(folder: Path) -> None:
    """Not in torch's shared cache, where an earlier run would shorten the compile time."""
    (folder / _KERNELS).mkdir(exist_ok=True)
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder / _KERNELS)


def copy_of_kernels(source: Source) -> Path:
    """torch writes to its cache as it reads, and the store's copy must not change."""
    assert source.compiled is not None
    if (source.compiled / _KERNELS).exists():
        shutil.copytree(source.compiled / _KERNELS, scratch() / _KERNELS, dirs_exist_ok=True)
    return scratch()


def compiled(
    model: torch.nn.Module, source: Source, labels: Labels, backend: str, mode: str | None = None
) -> tuple[LoadedGraph, float]:
    """The model after its first call, and the ms that this took. A `mode` asks for CUDA graphs."""
    torch._dynamo.config.suppress_errors = False
    # Its workers would stay on during the race, and count as someone else's load.
    config.compile_threads = 1
    # Each new process would otherwise test the compiler again, by importing torch a few times.
    config.cpp.vec_isa_ok = True
    setting, graph = source.setting, source.graph
    options: dict[str, Any] = {"backend": backend, "fullgraph": True, "dynamic": bool(graph.axes)}
    options |= {"mode": mode} if mode else {}
    call: Callable[[], object]
    if isinstance(graph, DecoderGraph):
        if mode:
            raise Unsupported("modelrace doesn't generate text with CUDA graphs")
        whole = torch.compile(FixedCache(model, graph, setting.device), **options)
        step = fixed_steps(on_arrays(whole, setting.device), graph.total_tokens)
        loaded = modules.wrap_module(whole, source, labels, None, step)
        # The prompt and one step are all the shapes that it has.
        tokens = GreedyDecoder(step).generate(graph.probe(TIMED), min(2, graph.new_tokens))
        call = functools.partial(list, tokens)
    else:
        loaded = modules.wrap_module(torch.compile(model, **options), source, labels, graph.call)
        call = cast(Loaded, loaded).bind(graph.probe(TIMED))
    started = time.perf_counter()
    try:
        call()
    except (exc.Unsupported, exc.UserError) as error:
        cause = str(error).strip().splitlines()[0]
        raise Unsupported(
            f"torch.compile can't capture the whole model, so part would run in eager: {cause}"
        ) from error
    compile_ms = (time.perf_counter() - started) * 1e3
    if not any(name.startswith("fxgraph_cache") for name in counters["inductor"]):
        raise Unsupported("torch.compile compiled nothing, and ran the model in eager")
    if mode:
        call()  # the first only warms up, and the second records
        if not any(name.startswith("cudagraph_recorded") for name in counters["inductor"]):
            raise Unsupported("torch.compile recorded no CUDA graph. The log has its reason")
    return loaded, compile_ms
